// Package datasink sends files to destinations elsewhere: HTTP servers and object stores.
package datasink

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/delivery"
	"github.com/deltagate/deltagate/dataplane/outbound"
)

// Open returns how to deliver to spec, and makes no request yet.
func Open(spec bundle.DataSink) delivery.Sink { return open(spec, false) }

// OpenReplica is Open for one of several processes that deliver to the same sink.
func OpenReplica(spec bundle.DataSink) delivery.Sink { return open(spec, true) }

func open(spec bundle.DataSink, replica bool) delivery.Sink {
	var sink delivery.Sink
	switch {
	case spec.HTTP != nil:
		sink.Address = spec.HTTP.URL
		if sink.Destination, sink.Broken = openHTTP(*spec.HTTP); spec.HTTP.Format == bundle.FormatFlowFile {
			sink.Batching = &delivery.Batching{Files: 500, Bytes: 4 << 20, Gather: 20 * time.Millisecond}
		}
	case spec.S3 != nil:
		sink.Address = spec.S3.URL
		sink.Destination, sink.Broken = openS3(*spec.S3, replica)
	default:
		sink.Broken = errors.New("it has neither http nor s3")
	}
	return Paced(sink, spec)
}

// Paced returns sink with those settings of spec that need no new destination.
func Paced(sink delivery.Sink, spec bundle.DataSink) delivery.Sink {
	sink.Paused, sink.Concurrency, sink.GiveUpAfter = spec.Paused, cmp.Or(spec.Concurrency, 16), cmp.Or(spec.GiveUpAfter, 24*time.Hour)
	return sink
}

// blame marks the replies that are a file's fault. All else is the destination's trouble.
func blame(err error) error {
	reply, answered := errors.AsType[*outbound.ReplyError](err)
	if !answered || reply.RetryAfter > 0 || reply.Status/100 == 3 {
		return err
	}
	switch reply.Status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, http.StatusInsufficientStorage:
		return err
	}
	if reply.Status/100 == 4 {
		return delivery.Rejected.Mark(err)
	}
	return delivery.Failed.Mark(err)
}
