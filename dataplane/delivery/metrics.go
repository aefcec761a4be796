package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/catalog"
)

var bySink = []string{"sink"}

func label(sink string) string { return bundle.ParseSinkRef(sink).Name }

type metrics struct {
	files, bytes, retries, errors *prometheus.CounterVec
	up                            *prometheus.GaugeVec
	backlog                       *backlogCollector
}

// meters are the metrics of one sink.
type meters struct {
	files, bytes, retries, errors prometheus.Counter
	up                            prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer, records *catalog.Catalog) *metrics {
	backlog := &backlogCollector{catalog: records, backlogs: map[string]catalog.Backlog{}}
	registry.MustRegister(backlog)
	with := promauto.With(registry)
	counter := func(name, help string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, bySink)
	}
	return &metrics{
		backlog: backlog,
		files:   counter("deltagate_delivered_files_total", "Files that a sink has taken."),
		bytes:   counter("deltagate_delivered_bytes_total", "Content that a sink has taken."),
		retries: counter("deltagate_delivery_retries_total", "Failed attempts after which the file waits for another."),
		errors:  counter("deltagate_delivery_errors_total", "Deliveries that were given up."),
		up:      with.NewGaugeVec(prometheus.GaugeOpts{Name: "deltagate_sink_up", Help: "0 while files wait because of the sink, else 1."}, bySink),
	}
}

func (m *metrics) of(sink string) meters {
	sink = label(sink)
	m.backlog.watch(sink)
	return meters{
		files: m.files.WithLabelValues(sink), bytes: m.bytes.WithLabelValues(sink),
		retries: m.retries.WithLabelValues(sink), errors: m.errors.WithLabelValues(sink),
		up: m.up.WithLabelValues(sink),
	}
}

var (
	backlogFiles = prometheus.NewDesc("deltagate_backlog_files", "Files that wait for a sink.", bySink, nil)
	backlogAge   = prometheus.NewDesc("deltagate_backlog_oldest_seconds", "Age of the oldest file that waits for a sink.", bySink, nil)
)

// backlogCollector counts the outbox when scraped. A count is reused for twenty
// times as long as it took, so scrapes of a long backlog cost at most 5% of a core.
type backlogCollector struct {
	catalog *catalog.Catalog

	mu    sync.Mutex
	until time.Time
	// backlogs keeps sinks that have drained, which then report 0.
	backlogs map[string]catalog.Backlog
}

func (c *backlogCollector) Describe(out chan<- *prometheus.Desc) {
	out <- backlogFiles
	out <- backlogAge
}

func (c *backlogCollector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		out <- prometheus.NewInvalidMetric(backlogFiles, err)
		return
	}
	for sink, backlog := range c.backlogs {
		age := 0.0
		if backlog.Files > 0 {
			age = max(time.Since(backlog.Oldest.Time()).Seconds(), 0)
		}
		out <- prometheus.MustNewConstMetric(backlogFiles, prometheus.GaugeValue, float64(backlog.Files), sink)
		out <- prometheus.MustNewConstMetric(backlogAge, prometheus.GaugeValue, age, sink)
	}
}

func (c *backlogCollector) refresh() error {
	start := time.Now()
	if start.Before(c.until) {
		return nil
	}
	backlogs, err := c.catalog.Backlogs(context.Background())
	if err != nil {
		return err
	}
	for sink := range c.backlogs {
		c.backlogs[sink] = catalog.Backlog{}
	}
	for _, backlog := range backlogs {
		c.backlogs[label(backlog.Sink)] = backlog
	}
	c.until = start.Add(20 * time.Since(start))
	return nil
}

// watch makes sink appear even before a file has waited for it.
func (c *backlogCollector) watch(sink string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.backlogs[sink]; !known {
		c.backlogs[sink] = catalog.Backlog{}
	}
}
