package controllers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/bundle/manifest"
	"github.com/deltagate/deltagate/controllers/objects"
)

const (
	// refreshAnnotation changes to make the kubelet update a pod's volumes now, not in a minute.
	refreshAnnotation = "deltagate.io/refresh"
	// maxRefreshes bounds the writes for one bundle. They are repeated, ever
	// more rarely, because the kubelet may see the pod change before the Secret.
	maxRefreshes = 5

	askTimeout = 2 * time.Second
	// usualDelay is how long a bundle may take to reach the pods before anyone is told.
	usualDelay = 2 * time.Second
	// maxHistory is how many bundles a pod may be behind and still vouch for what has not changed.
	maxHistory = 64
)

// rollout follows bundles into the pods.
type rollout struct {
	http *http.Client

	// digest and version are those of the published bundle and its Secret.
	digest, version string
	since           time.Time
	// loaded is the last digest that every pod reported.
	loaded string
	// history holds the entries of recent bundles, and order their digests, oldest first.
	history map[string]entries
	order   []string
	pods    map[types.UID]*podState
}

type podState struct {
	// address is the URL of its metrics port.
	address string
	// digest is that of the bundle which the pod last reported.
	digest string
	err    error
	// refreshes counts the annotations that were written for version.
	version   string
	refreshes int
	refreshed time.Time
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func (r *rollout) remember(b *bundle.Bundle) {
	if r.history == nil {
		r.history = map[string]entries{}
	}
	if r.history[b.Digest] == nil {
		r.history[b.Digest], r.order = entriesOf(b), append(r.order, b.Digest)
	}
}

func (r *rollout) publish(b *bundle.Bundle, version string) {
	r.remember(b)
	if version != r.version {
		r.since = time.Now()
	}
	r.digest, r.version = b.Digest, version
}

// forget drops the bundles that no pod runs or is about to load.
func (r *rollout) forget() {
	needed, behind := map[string]bool{r.digest: true}, false
	for _, pod := range r.pods {
		needed[pod.digest], behind = true, behind || pod.digest != r.digest
	}
	if behind {
		for _, digest := range r.order[max(0, len(r.order)-maxHistory):] {
			needed[digest] = true
		}
	}
	r.order = slices.DeleteFunc(r.order, func(digest string) bool { return !needed[digest] })
	maps.DeleteFunc(r.history, func(digest string, _ entries) bool { return !needed[digest] })
}

func (r *rollout) fresh() bool { return time.Since(r.since) < usualDelay }

// runs reports whether every pod has a resource as it is published. One that
// has not changed therefore stays Ready while other changes travel.
func (r *rollout) runs(id manifest.ID) bool {
	for _, pod := range r.pods {
		if r.history[pod.digest][id] != r.history[r.digest][id] {
			return false
		}
	}
	return true
}

// followRollout asks the pods what they run, and hurries those that are behind.
// It says why no pod is known to serve, and why not all have the published bundle.
func (p *pass) followRollout(ctx context.Context, pods []*corev1.Pod) (serving, current verdict) {
	r := &p.rollout
	known := r.pods
	r.pods = map[types.UID]*podState{}
	ready := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !podReady(pod) })
	var asking sync.WaitGroup
	for _, pod := range ready {
		state := cmp.Or(known[pod.UID], &podState{})
		r.pods[pod.UID] = state
		asking.Go(func() { r.ask(ctx, pod, state) })
	}
	asking.Wait()
	r.forget()

	if len(ready) == 0 {
		serving = trouble(v1alpha1.ReasonStarting, "no pod is ready")
	}
	for _, pod := range ready {
		state := r.pods[pod.UID]
		if state.digest == r.digest {
			continue
		}
		p.refresh(ctx, pod, state)
		// Looking often makes Ready quick, but is of no use with a pod that is stuck.
		p.lookAgainIn(min(100*time.Millisecond+time.Since(r.since)/10, 10*time.Second))
		current = trouble(v1alpha1.ReasonPropagating, "waiting for %s to load the configuration", idOf(pod))
		if state.err != nil {
			current = trouble(v1alpha1.ReasonPodUnreachable, "cannot ask %s which configuration it runs; the operator must be able to reach its port %d",
				idOf(pod), objects.MetricsPort)
		}
	}
	return serving, current
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ask keeps a pod's last answer if it gives none, so that one lost request changes no status.
func (r *rollout) ask(ctx context.Context, pod *corev1.Pod, state *podState) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	state.address = "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(objects.MetricsPort))
	digest, err := get(ctx, r.http, state.address+bundle.DigestPath, "", 128)
	if err != nil && state.err == nil {
		log.FromContext(ctx).Error(err, "cannot ask a pod for its bundle", "pod", pod.Name)
	}
	if state.err = err; err == nil {
		state.digest = strings.TrimSpace(string(digest))
	}
}

// get sends the token, if there is one, and reads at most limit bytes.
func get(ctx context.Context, client *http.Client, url, token string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, limit))
}

// reporters lists the ready pods.
func (r *rollout) reporters(token string) reporters {
	var addresses []string
	everywhere := len(r.pods) > 0
	for _, pod := range r.pods {
		addresses, everywhere = append(addresses, pod.address), everywhere && pod.digest == r.digest
	}
	if everywhere {
		r.loaded = r.digest
	}
	slices.Sort(addresses)
	return reporters{addresses, token, r.loaded}
}

func (p *pass) refresh(ctx context.Context, pod *corev1.Pod, state *podState) {
	if state.version != p.rollout.version {
		state.version, state.refreshes = p.rollout.version, 0
	}
	if state.refreshes == maxRefreshes || state.refreshes > 0 && time.Since(state.refreshed) < 500*time.Millisecond<<state.refreshes {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, refreshAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	if err := p.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		p.failed("annotate", pod, err)
	}
	state.refreshes, state.refreshed = state.refreshes+1, time.Now()
}
