package rest

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	return metrics{
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "deltagate_requests_total", Help: "API requests that have been answered.",
		}, []string{"action", "code"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "deltagate_request_duration_seconds", Help: "Time from a request's headers to the end of its reply.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"action"}),
	}
}

// meters are the metrics of one action.
type meters struct {
	action   string
	requests *prometheus.CounterVec
	duration prometheus.Observer
}

func (m metrics) of(action string) meters {
	return meters{action: action, requests: m.requests, duration: m.duration.WithLabelValues(action)}
}

func (m meters) observe(status int, took time.Duration) {
	m.requests.WithLabelValues(m.action, strconv.Itoa(status)).Inc()
	m.duration.Observe(took.Seconds())
}
