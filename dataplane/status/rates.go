package status

import (
	"context"
	"time"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/dataplane/catalog"
)

// flowOf returns where a period's traffic is shown, or nil if it is not.
func (r *report) flowOf(period catalog.Period) *api.Flow {
	if source := r.sources[period.DataSource]; source != nil && period.Sink == "" {
		return &source.Flow
	}
	if sink := r.sinks[period.Sink]; sink != nil && r.scope.Has(period.DataSource) {
		return &sink.Flow
	}
	return nil
}

func (r *report) addRates(ctx context.Context, records *catalog.Catalog, now time.Time) error {
	step := catalog.ActivitySteps[0]
	since := (now.Add(-time.Minute).Unix()/step + 1) * step
	seconds := now.Sub(time.Unix(since, 0)).Seconds()
	return records.Activity(ctx, step, since, func(period catalog.Period, traffic catalog.Traffic) {
		if flow := r.flowOf(period); flow != nil {
			flow.FilesPerSecond += float64(traffic.Files) / seconds
			flow.BytesPerSecond += float64(traffic.Bytes) / seconds
		}
	})
}

// addHistory ends with the last short step that is over. A longer step that
// has only begun is divided by the time that it has had.
func (r *report) addHistory(ctx context.Context, records *catalog.Catalog, now time.Time, step int64) error {
	shortest := catalog.ActivitySteps[0]
	last := (now.Unix() - shortest) / step * step
	first := last - (catalog.ActivitySamples-1)*step
	r.HistoryStart.Time, r.HistoryStepSeconds = time.Unix(first, 0), int(step)
	for _, source := range r.sources {
		source.History = make([]float64, catalog.ActivitySamples)
	}
	for _, sink := range r.sinks {
		sink.History = make([]float64, catalog.ActivitySamples)
	}
	return records.Activity(ctx, step, first, func(period catalog.Period, traffic catalog.Traffic) {
		if flow := r.flowOf(period); flow != nil && period.Start <= last {
			flow.History[(period.Start-first)/step] += float64(traffic.Files) / float64(min(step, now.Unix()-period.Start))
		}
	})
}
