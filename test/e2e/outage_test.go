//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// receiver is a destination that answers 503 until it is up.
type receiver struct {
	url string
	up  atomic.Bool
	// refused and taken hold the last body of each kind that came with the token.
	refused, taken atomic.Value
}

func newReceiver(s site, token string) *receiver {
	r := &receiver{}
	listener, err := net.Listen("tcp", net.JoinHostPort(nodeIP(s.t), "0"))
	s.must("", err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch body, err := io.ReadAll(request.Body); {
		case err != nil || request.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.up.Load():
			r.taken.Store(string(body))
		default:
			r.refused.Store(string(body))
			http.Error(w, "down for "+token, http.StatusServiceUnavailable)
		}
	})}}
	server.Start()
	s.t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func pullAndOutage(s site) {
	const content = "id,total"
	token, admin := rand.Text(), s.adminToken()
	destination := newReceiver(s, token)
	did := s.sender("default", admin).send("original.csv", content, "200")
	s.offerSecret("billing", fmt.Sprintf("token: %q", token+"\r\n"))
	s.apply(`apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: drop, labels: {deltagate.io/use: "true"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
` + resource("DataSink", "billing", fmt.Sprintf("http: {url: %q, credentials: {tokenSecretRef: {name: billing, key: token}}}", destination.url)) +
		resource("DataSource", "dropped", `routes: [{name: billing, to: {kind: DataSink, name: billing}, when: 'name.endsWith(".tar")'}],
  pull: {schedule: "@yearly", directory: {volume: in, stableFor: 0s, deleteAfter: true}}`))
	s.helm("dataPlane: {volumes: [{name: in, claimName: drop, readOnly: false}]}")
	s.ready("dataplane/default", "datasink/billing", "datasource/dropped")

	// The image has no shell, so its own client writes the file: an archive of another.
	inPod := func(args ...string) string {
		return s.kubectl(append([]string{"exec", "deploy/deltagate", "--", "deltagate"}, args...)...)
	}
	inPod("export", did, "--token", admin, "--file", "/volumes/drop/a.tar")
	// Like any change of configuration, this also has the operator ask for a report.
	runNow := func() {
		s.kubectl("annotate", "--overwrite", "datasource/dropped", "deltagate.io/run-now="+time.Now().Format(time.RFC3339Nano))
	}
	await := func(body *atomic.Value) {
		s.eventually(func() error {
			if got, _ := body.Load().(string); !strings.Contains(got, content) {
				return fmt.Errorf("the destination has %.200q", got)
			}
			return nil
		})
	}
	runNow()
	await(&destination.refused)
	runNow()
	s.awaitRow("datasink/billing", `True +Ready +SinkDown +1 +\d+s +0 `)
	s.awaitRow("datasource/dropped", `True +Ready +false +1 +\d+s +0 +Ready `)
	s.equal("the volume", inPod("sink", "ls", "--dir", "/volumes/drop"), "")
	if shown := s.kubectl("get", "deltagate,events", "-o", "yaml"); strings.Contains(shown, token) || !strings.Contains(shown, "503") {
		s.t.Fatalf("want the cause and no token in:\n%s", s.kubectl("describe", "datasink/billing"))
	}

	destination.up.Store(true)
	await(&destination.taken)
	runNow()
	s.awaitRow("datasink/billing", `True +Ready +Ready +0 +0 `)
}

// awaitRow waits for "kubectl get" to match a pattern.
func (s site) awaitRow(object, pattern string) {
	s.t.Helper()
	s.eventually(func() error {
		table := s.kubectl("get", object)
		if !regexp.MustCompile(pattern).MatchString(table) {
			return fmt.Errorf("want %q in:\n%s", pattern, table)
		}
		s.t.Log("\n" + table)
		return nil
	})
}
