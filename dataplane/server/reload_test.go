package server_test

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltagate/deltagate/dataplane/egresssink"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

func TestNoReloadWaitsForAnUploadToARemovedSink(t *testing.T) {
	p := start(t, servertest.Default())
	dir := filepath.Join(p.DataDir, "egress-sink")
	body, sender := io.Pipe()
	defer sender.Close()
	request, err := http.NewRequestWithContext(t.Context(), post, p.SinkURL, body)
	must(t, err)
	request.Header = http.Header{"Deltafimetadata": {`{"flow":"f","filename":"slow"}`}}
	answered := make(chan error, 1)
	go func() {
		response, err := p.Client.Do(request)
		if err == nil {
			err = response.Body.Close()
		}
		answered <- err
	}()
	content := strings.Repeat("x", 200_000)
	_, err = io.WriteString(sender, content)
	must(t, err)
	servertest.Eventually(t, "the sink has begun to take the upload", func() bool {
		staged, _ := filepath.Glob(filepath.Join(dir, egresssink.PrivateDir, "staged-*"))
		return len(staged) > 0
	})

	must(t, p.Configure(unrouted()))
	must(t, p.Configure(servertest.Default()))
	p.await(p.store("to the sink that is back"), "COMPLETE")
	must(t, p.Configure(unrouted()))

	must(t, sender.Close())
	must(t, <-answered)
	if read(t, dir, "f", "slow") != content {
		t.Error("the upload did not arrive whole")
	}
	servertest.Eventually(t, "the directory is released", func() bool {
		sink, err := egresssink.Open(egresssink.Options{Dir: dir})
		return err == nil && sink.Close() == nil
	})
}
