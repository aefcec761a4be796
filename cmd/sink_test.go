package cmd

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/egresssink"
)

func runSinkCommand(ctx context.Context, stderr io.Writer, args ...string) (string, error) {
	var stdout strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"sink"}, args...))
	root.SetOut(&stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	return stdout.String(), err
}

// startSinkCommand runs a sink until the test ends, and returns the URLs of its two ports.
func startSinkCommand(t *testing.T, dir string, args ...string) (public, api string) {
	t.Setenv("DELTAGATE_API_TOKEN", "token")
	logs, stderr := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		_, err := runSinkCommand(t.Context(), stderr, append(args, "--dir", dir, "--listen", "127.0.0.1:0", "--api-listen", "127.0.0.1:0")...)
		stderr.CloseWithError(err)
		stopped <- err
	}()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	var urls []string
	for lines := bufio.NewScanner(logs); len(urls) < 2; {
		if !lines.Scan() {
			t.Fatal(lines.Err())
		}
		if address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(lines.Text()); address != "" {
			urls = append(urls, "http://"+address)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, logs) }()
	return urls[0], urls[1]
}

func TestSinkServesBothPorts(t *testing.T) {
	for name, test := range map[string]struct {
		env      string
		args     []string
		metadata bool
	}{
		"default":        {metadata: true},
		"flag":           {args: []string{"--drop-metadata"}},
		"environment":    {env: "Yes"},
		"flag beats env": {env: "true", args: []string{"--drop-metadata=false"}, metadata: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("EGRESS_SINK_DROP_METADATA", test.env)
			dir := t.TempDir()
			public, api := startSinkCommand(t, dir, test.args...)
			for origin, want := range map[string]int{"": http.StatusOK, "https://example.com": http.StatusForbidden} {
				request, _ := http.NewRequest(http.MethodPost, public, strings.NewReader("a"+origin))
				request.Header.Set("DeltafiMetadata", `{"flow":"eu/orders","filename":"a"}`)
				request.Header.Set("Origin", origin)
				reply, err := http.DefaultClient.Do(request)
				if err != nil || reply.Body.Close() != nil || reply.StatusCode != want {
					t.Fatal(reply, err)
				}
			}
			client := egresssink.NewClient(api, "token")
			defer client.Close()
			file := egresssink.File{Flow: "eu/orders", Name: "b", Metadata: []byte("{}"), Size: 1, Content: strings.NewReader("b")}
			if results, err := client.Deliver(t.Context(), []egresssink.File{file}); err != nil || results[0] != nil {
				t.Fatal(results, err)
			}
			for _, name := range []string{"a", "b"} {
				if got, err := runSinkCommand(t.Context(), io.Discard, "cat", "--dir", dir, "eu/orders/"+name); got != name {
					t.Errorf("%s holds %q, %v", name, got, err)
				}
				if _, err := os.Stat(dir + "/eu/orders/" + name + ".POST.metadata.json"); (err == nil) != test.metadata {
					t.Errorf("the metadata file of %s: %v", name, err)
				}
			}
		})
	}
}

func TestSinkSaysWhyItCannotStart(t *testing.T) {
	busy := t.TempDir()
	public, _ := startSinkCommand(t, busy)
	t.Setenv("DELTAGATE_API_TOKEN", " ")
	for want, args := range map[string][]string{
		"in use by another deltagate": {"--dir", busy},
		"--listen":                    {"--listen", strings.TrimPrefix(public, "http://")},
		"needs a token":               {"--api-listen", "127.0.0.1:0"},
	} {
		args = append([]string{"--dir", t.TempDir(), "--listen", "127.0.0.1:0"}, args...)
		if _, err := runSinkCommand(t.Context(), io.Discard, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q: %v", want, err)
		}
	}
}

func TestSinkLsAndCat(t *testing.T) {
	parent, when := t.TempDir(), time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)
	dir := parent + "/sink"
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"f/d/é", "f/a", "f/\x1b[2J", ".deltagate/journal", "../secret"} {
		name = filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(name), 0o700))
		check(os.WriteFile(name, []byte("abc"), 0o600))
	}
	check(os.Symlink(parent, dir+"/.deltagate/out"))
	for _, name := range []string{"f", "f/d", "f/d/é", "f/a", "f/\x1b[2J"} {
		check(os.Chtimes(filepath.Join(dir, name), when, when))
	}
	const file, folder = "           3  2024-05-06T07:08:09Z  ", "           -  2024-05-06T07:08:09Z  "
	const inFlow = file + `"f/\x1b[2J"` + "\n" + file + "f/a\n" + folder + "f/d/\n"
	t.Setenv("DELTAGATE_DIR", dir)
	for _, test := range []struct {
		args        []string
		stdout, err string
	}{
		{args: []string{"ls"}, stdout: folder + "f/\n"},
		{args: []string{"ls", "f/"}, stdout: inFlow},
		{args: []string{"ls", "-R"}, stdout: folder + "f/\n" + inFlow + file + "f/d/é\n"},
		{args: []string{"ls", dir + "/f/a"}, stdout: file + "f/a\n"},
		{args: []string{"ls", "absent"}, err: "no such file"},
		{args: []string{"ls", ".."}, err: "outside the sink's directory"},
		{args: []string{"ls", ".deltagate/out"}, err: "escapes"},
		{args: []string{"ls", "--dir", dir + "/absent"}, err: "--dir"},
		{args: []string{"cat", "./f/d/é"}, stdout: "abc"},
		{args: []string{"cat", "f"}, err: "is a directory"},
		{args: []string{"cat", parent + "/secret"}, err: "outside the sink's directory"},
		{args: []string{"cat", ".deltagate/out/secret"}, err: "escapes"},
	} {
		stdout, err := runSinkCommand(t.Context(), io.Discard, test.args...)
		if stdout != test.stdout || (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
			t.Errorf("%q: %q, %v", test.args, stdout, err)
		}
	}
}

func TestSinkRefusesAMistypedRetention(t *testing.T) {
	for _, age := range []string{"7", "0", "6M"} {
		root := newRoot()
		root.SetArgs([]string{"sink", "--dir", t.TempDir(), "--listen", "127.0.0.1:0", "--retention", age})
		if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "--retention") {
			t.Errorf("%s: got %v", age, err)
		}
	}
}
