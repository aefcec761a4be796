package ingest

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	files, bytes, unrouted *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"data_source"})
	}
	return &metrics{
		files:    counter("deltagate_ingested_files_total", "Files stored and acknowledged."),
		bytes:    counter("deltagate_ingested_bytes_total", "Content stored and acknowledged."),
		unrouted: counter("deltagate_unrouted_files_total", "Files stored that took no route."),
	}
}

// meters are the counters of one source.
type meters struct {
	files, bytes, unrouted prometheus.Counter
}

func (m *metrics) of(dataSource string) meters {
	return meters{m.files.WithLabelValues(dataSource), m.bytes.WithLabelValues(dataSource), m.unrouted.WithLabelValues(dataSource)}
}
