package pull

import (
	"strings"
	"testing"

	"github.com/deltagate/deltagate/bundle"
)

func TestAPullThatItsOwnFilesWouldReachDoesNotRun(t *testing.T) {
	t.Parallel()
	r := embedded(t)
	const local = "?endpoint=http://127.0.0.1"
	// Each pair is what a source pulls from, and where its flow "out" goes.
	for name, c := range map[string]struct {
		sources [][2]string
		loops   bool
	}{
		"the same prefix":     {[][2]string{{"files/in", "files/in"}}, true},
		"the whole bucket":    {[][2]string{{"files", "files/done"}}, true},
		"below the flow":      {[][2]string{{"files/out/2027", "files"}}, true},
		"two names of AWS":    {[][2]string{{"files", "files?endpoint=https://s3.eu-west-1.amazonaws.com"}}, true},
		"a default port":      {[][2]string{{"files" + local, "files" + local + ":80"}}, true},
		"through another":     {[][2]string{{"files/a", "files/b"}, {"files/b", "files/a"}}, true},
		"beside the flow":     {[][2]string{{"files/in", "files"}}, false},
		"a longer name":       {[][2]string{{"files/in", "files/inbox"}}, false},
		"another server":      {[][2]string{{"files", "files" + local}}, false},
		"into another's loop": {[][2]string{{"files/a", "files/b"}, {"files/b", "files/b"}}, false},
	} {
		config := &bundle.Bundle{}
		for i, pair := range c.sources {
			source := []string{feed, "other"}[i]
			sink := bundle.DataSink{Name: source, S3: &bundle.Bucket{URL: "s3://" + pair[1]}}
			config.DataSinks = append(config.DataSinks, sink)
			config.DataSources = append(config.DataSources, bundle.DataSource{
				Name: source, Routes: []bundle.Route{{Name: "copy", To: sink.Ref(), Flow: "out"}},
				Pull: &bundle.Pull{Schedule: rarely, S3: &bundle.BucketPull{Bucket: bundle.Bucket{URL: "s3://" + pair[0]}}},
			})
		}
		r.ingest.Configure(config)
		r.Configure(config)
		if status := r.status(); status.NextRun.IsZero() != c.loops || strings.Contains(status.LastError, `route "copy"`) != c.loops {
			t.Errorf("%s: got %+v", name, status)
		}
	}
}
