//go:build e2e

package e2e

import (
	"fmt"
	"strings"
)

const ingressPath = "/api/v2/deltafile/ingress"

func (s site) adminToken() string {
	s.t.Helper()
	return s.kubectl("get", "secret", "deltagate-admin", "-o", "go-template={{.data.token | base64decode}}")
}

// sender posts files to one data source with curl.
type sender struct {
	site
	url, source string
	flags       []string
}

// sender goes through the ingress controller. An empty token sends no credentials.
func (s site) sender(source, token string) sender {
	out := sender{site: s, url: "http://" + s.host, source: source}
	if token != "" {
		out.flags = []string{"-H", "Authorization: Bearer " + token}
	}
	return out
}

func (s sender) curl(stdin, path string, args ...string) (status, body string) {
	args = append(append([]string{"--silent", "--show-error", "--max-time", "60", "--write-out", "%{http_code}", s.url + path}, s.flags...), args...)
	output, err := execute(stdin, "curl", args...)
	if err != nil {
		return "none", err.Error()
	}
	return output[len(output)-3:], output[:len(output)-3]
}

func (s sender) post(name, content string) (status, body string) {
	return s.curl(content, ingressPath, "-H", "DataSource: "+s.source, "-H", "Filename: "+name, "-H", "Content-Type: text/plain", "--data-binary", "@-")
}

// send wants the status at the first try, and returns the body.
func (s sender) send(name, content, want string) string {
	s.t.Helper()
	status, body := s.post(name, content)
	s.equal("the status of "+name+" ("+body+")", status, want)
	return body
}

// sendUntil is for a route or a change that is still on its way.
func (s sender) sendUntil(name, content, want string) {
	s.t.Helper()
	s.eventually(func() error {
		if status, body := s.post(name, content); status != want {
			return fmt.Errorf("sending %s: got %s %q, want %s", name, status, body, want)
		}
		return nil
	})
}

func (s site) inSink(name string, args ...string) (string, error) {
	return s.tryKubectl("", append([]string{"exec", "deploy/deltafi-" + name, "--", "deltagate", "sink"}, args...)...)
}

// awaitFile waits for content on the volume of the sink "egress-sink".
func (s site) awaitFile(path, want string) {
	s.t.Helper()
	s.eventually(func() error {
		got, err := s.inSink("egress-sink", "cat", "--dir", "/data/deltafi/egress-sink", path)
		if err == nil && got != want {
			err = fmt.Errorf("%s holds %d bytes %.80q, want %d bytes %.80q", path, len(got), got, len(want), want)
		}
		return err
	})
}

func (s site) wantMetadataFile(path string, want bool) {
	s.t.Helper()
	listing := s.must(s.inSink("egress-sink", "ls", "-R"))
	if strings.Contains(listing, path+".POST.metadata.json") != want {
		s.t.Fatalf("want a metadata file for %s: %t, but the sink holds:\n%.2000s", path, want, listing)
	}
}

// followNotes runs the commands that the chart's notes end in.
func (s site) followNotes(notes string) {
	s.t.Helper()
	_, commands, found := strings.Cut(notes, "Send a file:")
	if !found {
		s.t.Fatalf("the notes send no file:\n%s", notes)
	}
	s.must(execute("", "bash", "-ec", `trap 'jobs -p | xargs -r kill' EXIT`+commands))
}
