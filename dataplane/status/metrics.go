package status

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	bySink = []string{"sink", "kind"}

	backlogFiles = prometheus.NewDesc("deltagate_backlog_files", "Files that wait for a sink.", bySink, nil)
	backlogAge   = prometheus.NewDesc("deltagate_backlog_oldest_seconds", "Age of the oldest file that waits for a sink.", bySink, nil)
	openErrors   = prometheus.NewDesc("deltagate_unacknowledged_errors", "Files with an error that nobody has dealt with.", []string{"data_source"}, nil)
	sinkFree     = prometheus.NewDesc("deltagate_sink_free_bytes", "Room for new files on an EgressSink's volume, above the reserve.", bySink, nil)
	sinkTotal    = prometheus.NewDesc("deltagate_sink_total_bytes", "Size of an EgressSink's volume.", bySink, nil)
	storeFree    = prometheus.NewDesc("deltagate_store_free_bytes", "Room for new files on the store's volume, above the reserve.", nil, nil)
	storeTotal   = prometheus.NewDesc("deltagate_store_total_bytes", "Size of the store's volume.", nil, nil)
)

// Describe implements prometheus.Collector.
func (s *Service) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{backlogFiles, backlogAge, openErrors, sinkFree, sinkTotal, storeFree, storeTotal} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (s *Service) Collect(out chan<- prometheus.Metric) {
	r, err := s.count(context.Background(), nil)
	if err != nil {
		out <- prometheus.NewInvalidMetric(backlogFiles, err)
		return
	}
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	if r.Store != nil {
		gauge(storeFree, r.Store.FreeBytes)
		gauge(storeTotal, r.Store.TotalBytes)
	}
	for _, source := range r.sources {
		gauge(openErrors, source.Errors, source.Name)
	}
	for _, sink := range r.sinks {
		var age time.Duration
		if sink.Backlog > 0 {
			age = max(time.Since(sink.Oldest.Time), 0)
		}
		gauge(backlogFiles, sink.Backlog, sink.Name, sink.Kind)
		gauge(backlogAge, int64(age.Seconds()), sink.Name, sink.Kind)
		if sink.Space != nil {
			gauge(sinkFree, sink.Space.FreeBytes, sink.Name, sink.Kind)
			gauge(sinkTotal, sink.Space.TotalBytes, sink.Name, sink.Kind)
		}
	}
}
