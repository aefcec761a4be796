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

// BenchmarkInstall measures a running install. Each time includes that of kubectl and curl.
func BenchmarkInstall(b *testing.B) {
	s := newSite(b)
	s.followNotes(s.helm(""))
	run := func(name string, measure func(*testing.B, site)) {
		b.Run(name, func(b *testing.B) {
			measure(b, site{b, s.namespace, s.host})
			b.ReportMetric(0, "ns/op")
		})
	}
	run("one", oneAtATime)
	run("500", fiveHundredAtOnce)
	run("idle", idle)
}

func oneAtATime(b *testing.B, s site) {
	token := s.adminToken()
	var times []float64
	for i := range 9 {
		name, start := fmt.Sprintf("one-%d", i), time.Now()
		s.apply(routedSource(name))
		s.ready("datasource/" + name)
		s.sender(name, token).send("a.txt", "a", "200")
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "s/median")
	b.ReportMetric(times[len(times)-1], "s/max")
}

func fiveHundredAtOnce(b *testing.B, s site) {
	var many strings.Builder
	for i := range 500 {
		many.WriteString(routedSource(fmt.Sprintf("many-%d", i)))
	}
	start := time.Now()
	s.apply(many.String())
	b.ReportMetric(time.Since(start).Seconds(), "s/applied")
	s.eventually(func() error {
		waiting := s.get("datasources", `{range .items[*]}[{.status.conditions[?(@.type=="Ready")].status}]{end}`)
		if waiting = strings.ReplaceAll(waiting, "[True]", ""); waiting != "" {
			return fmt.Errorf("%d DataSources are not Ready", strings.Count(waiting, "["))
		}
		return nil
	})
	b.ReportMetric(time.Since(start).Seconds(), "s/ready")
	s.sender("many-499", s.adminToken()).send("a.txt", "a", "200")
}

func idle(b *testing.B, s site) {
	s.ready("dataplane/default")
	before := s.writes()
	time.Sleep(time.Minute)
	b.ReportMetric(s.writes()-before, "writes/min")
	s.logMemory()
}

// The lease is left out: its holder renews it every two seconds.
var writeCounter = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:accounts|dataplanes|datasinks|datasources|egresssinks|deployments|` +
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

func (s site) logMemory() {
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
			s.t.Logf("%s: working set %.0f MiB, anonymous %.0f MiB", pod.PodRef.Name, pod.Memory.WorkingSetBytes/(1<<20), pod.Memory.RSSBytes/(1<<20))
		}
	}
}
