package manifest

import (
	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

// formatHeaders are those that each format sets.
var formatHeaders = map[bundle.Format][]string{
	bundle.FormatRaw:      {"Content-Type", "DeltafiMetadata"},
	bundle.FormatFlowFile: {"Content-Type"},
	bundle.FormatDeltaFi:  {"Content-Type", "Filename", "DataSource", "Metadata", "Idempotency-Key"},
}

func (c *compiler) egressSink(sink *v1alpha1.EgressSink) bundle.EgressSink {
	out := bundle.EgressSink{Name: sink.Name, DropMetadata: sink.Spec.DropMetadata}
	if age := c.age(specOf(v1alpha1.KindEgressSink, sink.Name).in("retention"), sink.Spec.Retention); age != nil && *age != bundle.Forever {
		out.Retention = *age
	}
	return out
}

// dataSink is not usable with any error, so that its files wait: none goes out
// without its credentials, with revoked ones, or to where the sink used to be.
func (c *compiler) dataSink(sink *v1alpha1.DataSink) (_ bundle.DataSink, usable bool) {
	at, spec, before := specOf(v1alpha1.KindDataSink, sink.Name), sink.Spec, len(c.problems)
	out := bundle.DataSink{
		Name: sink.Name, Paused: spec.Paused, Concurrency: int(spec.Concurrency),
		GiveUpAfter: c.period(at.in("retry.giveUpAfter"), spec.Retry.GiveUpAfter),
	}
	if http := spec.HTTP; http != nil {
		format := bundle.Format(http.Format)
		out.HTTP = &bundle.HTTPSink{
			Endpoint: c.endpoint(at.in("http"), http.Endpoint, formatHeaders[format]),
			Method:   http.Method, Format: format, DataSource: http.DataSource,
		}
	} else {
		out.S3 = new(c.bucket(at.in("s3"), *spec.S3))
	}
	return out, !c.failedSince(before)
}
