//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkInstall measures a running install. Each time includes kubectl's own.
func BenchmarkInstall(b *testing.B) {
	s := newSite(b)
	s.followNotes(s.helm(""))
	token := s.adminToken()
	s.logMemory("after the install")

	var times []float64
	for i := range 10 {
		name, start := fmt.Sprintf("one-%d", i), time.Now()
		s.apply(routedSource(name))
		s.ready("datasource/" + name)
		s.sender(name, token).send("a.txt", "a", "200")
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "s/apply-median")
	b.ReportMetric(times[len(times)-1], "s/apply-max")

	var many strings.Builder
	for i := range 500 {
		many.WriteString(routedSource(fmt.Sprintf("many-%d", i)))
	}
	start := time.Now()
	s.apply(many.String())
	b.ReportMetric(time.Since(start).Seconds(), "s/500-applied")
	s.eventually(func() error {
		if statuses := s.get("datasources", `{.items[*].status.conditions[?(@.type=="Ready")].status}`); strings.Count(statuses, "True") < 511 {
			return fmt.Errorf("%d DataSources are Ready", strings.Count(statuses, "True"))
		}
		return nil
	})
	b.ReportMetric(time.Since(start).Seconds(), "s/500-ready")
	s.sender("many-499", token).send("a.txt", "a", "200")

	s.ready("dataplane/default")
	before := s.writes()
	time.Sleep(30 * time.Second)
	b.ReportMetric(s.writes()-before, "writes/idle-30s")
	s.logMemory("with 511 DataSources")
	b.ReportMetric(0, "ns/op")
}

// The lease is left out: its holder renews it every two seconds.
var writeCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:accounts|dataplanes|datasources|egresssinks|deployments|` +
	`services|secrets|persistentvolumeclaims|pods|events)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)

// writes is the API server's count of requests, from anyone, to change a kind that the operator can write.
func (s site) writes() (total float64) {
	for _, match := range writeCounter.FindAllStringSubmatch(s.kubectl("get", "--raw", "/metrics"), -1) {
		count, err := strconv.ParseFloat(match[1], 64)
		s.must("", err)
		total += count
	}
	if total == 0 {
		s.t.Fatal("the API server's metrics show no write at all")
	}
	return total
}

func (s site) logMemory(when string) {
	var summary struct {
		Pods []struct {
			PodRef struct{ Name, Namespace string }
			Memory struct{ WorkingSetBytes, RSSBytes float64 }
		}
	}
	text := s.kubectl("get", "--raw", "/api/v1/nodes/"+s.get("nodes", "{.items[0].metadata.name}")+"/proxy/stats/summary")
	s.must("", json.Unmarshal([]byte(text), &summary))
	for _, pod := range summary.Pods {
		if pod.PodRef.Namespace == s.namespace {
			s.t.Logf("%s, %s: working set %.0f MiB, anonymous %.0f MiB", when, pod.PodRef.Name, pod.Memory.WorkingSetBytes/(1<<20), pod.Memory.RSSBytes/(1<<20))
		}
	}
}
