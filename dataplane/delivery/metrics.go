package delivery

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/deltagate/deltagate/bundle"
)

var bySink = []string{"sink", "kind"}

type metrics struct {
	files, bytes, retries, errors *prometheus.CounterVec
	up                            *prometheus.GaugeVec
}

// meters are the metrics of one sink.
type meters struct {
	files, bytes, retries, errors prometheus.Counter
	up                            *prometheus.GaugeVec
	labels                        []string
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(registry)
	counter := func(name, help string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, bySink)
	}
	return &metrics{
		files:   counter("deltagate_delivered_files_total", "Files that a sink has taken."),
		bytes:   counter("deltagate_delivered_bytes_total", "Content that a sink has taken."),
		retries: counter("deltagate_delivery_retries_total", "Failed attempts after which the file waits for another."),
		errors:  counter("deltagate_delivery_errors_total", "Deliveries that were given up."),
		up: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "deltagate_sink_up", Help: "0 while files wait because of the sink, else 1. A paused sink has no value.",
		}, bySink),
	}
}

func (m *metrics) of(sink string) meters {
	ref := bundle.ParseSinkRef(sink)
	labels := []string{ref.Name, ref.Kind}
	return meters{
		files: m.files.WithLabelValues(labels...), bytes: m.bytes.WithLabelValues(labels...),
		retries: m.retries.WithLabelValues(labels...), errors: m.errors.WithLabelValues(labels...),
		up: m.up, labels: labels,
	}
}

func (m *meters) forgetUp() { m.up.DeleteLabelValues(m.labels...) }

func (c *Courier) showUp() {
	switch {
	case c.sink.Paused:
		c.meters.forgetUp()
	case c.sink.Broken != nil || c.setbacks > 0:
		c.meters.up.WithLabelValues(c.meters.labels...).Set(0)
	default:
		c.meters.up.WithLabelValues(c.meters.labels...).Set(1)
	}
}
