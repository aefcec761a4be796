package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle/manifest"
)

const (
	defaultReportInterval = 15 * time.Second
	// reportLifetime is the number of intervals for which a report stands without a newer one.
	reportLifetime = 3
	reportTimeout  = 10 * time.Second
	maxReportBytes = 32 << 20
	// reportSpacing keeps a burst of new bundles from becoming a burst of polls.
	reportSpacing = time.Second
)

// report is what the data plane says of its files. The zero value says that it gives no answer.
type report struct {
	store      *api.Space
	ingressOff bool
	sources    map[string]*api.SourceStatus
	sinks      map[manifest.ID]*api.SinkStatus
}

// reporters are the pods that can be asked. Any one speaks for all.
type reporters struct {
	addresses []string
	token     string
	// digest is that of the last bundle which all of them had loaded.
	digest string
}

// poller asks for reports apart from the passes, so that a slow one delays no revocation.
type poller struct {
	http     *http.Client
	interval time.Duration
	log      *slog.Logger

	from atomic.Pointer[reporters]
	wake chan struct{}
	// latest is nil until the first answer, or until it is clear that none is coming.
	latest atomic.Pointer[report]
	// news starts a pass.
	news chan event.TypedGenericEvent[*report]
}

func newPoller(client *http.Client, interval time.Duration, log *slog.Logger) *poller {
	p := &poller{http: client, interval: interval, log: log, wake: make(chan struct{}, 1), news: make(chan event.TypedGenericEvent[*report], 1)}
	p.from.Store(&reporters{})
	return p
}

// follow also asks at once after a new bundle or pod, since the last report is then out of date.
func (p *poller) follow(now reporters) {
	if was := p.from.Swap(&now); was.digest != now.digest || len(was.addresses) < len(now.addresses) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

// Start polls until ctx ends. It stays with a pod while that answers, so that no count seems to go back.
func (p *poller) Start(ctx context.Context) error {
	answered, turn := time.Now(), 0
	for p.wait(ctx) {
		r, err := p.ask(ctx, turn)
		if err == nil {
			answered = time.Now()
		} else {
			turn++
			if last := p.latest.Load(); time.Since(answered) < reportLifetime*p.interval || last != nil && last.sources == nil {
				continue
			}
			p.log.Warn("the data plane gives no report, so backlogs and errors are unknown", "error", err)
			r = &report{}
		}
		p.latest.Store(r)
		select {
		case p.news <- event.TypedGenericEvent[*report]{Object: r}:
		default:
		}
	}
	return nil
}

func (p *poller) wait(ctx context.Context) bool {
	due := time.After(p.interval)
	select {
	case <-ctx.Done():
	case <-time.After(min(reportSpacing, p.interval)):
	}
	select {
	case <-ctx.Done():
	case <-due:
	case <-p.wake:
	}
	return ctx.Err() == nil
}

func (p *poller) ask(ctx context.Context, turn int) (*report, error) {
	from := p.from.Load()
	if len(from.addresses) == 0 {
		return nil, errors.New("no pod is ready")
	}
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	body, err := get(ctx, p.http, from.addresses[turn%len(from.addresses)]+"/api/v2/status", from.token, maxReportBytes)
	if err != nil {
		return nil, err
	}
	var status api.Status
	if err := json.Unmarshal(body, &status); err != nil {
		return nil, err
	}
	r := &report{store: status.Store, ingressOff: status.IngressOff, sources: map[string]*api.SourceStatus{}, sinks: map[manifest.ID]*api.SinkStatus{}}
	for _, source := range status.Sources {
		r.sources[source.Name] = &source
	}
	for _, sink := range status.Sinks {
		r.sinks[manifest.ID{Kind: sink.Kind, Name: sink.Name}] = &sink
	}
	return r, nil
}
