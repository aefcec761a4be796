package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

// monitoring returns the chart's alerts, and its dashboard's queries as recording rules.
func monitoring(t *testing.T) (alerts, queries []rule) {
	r := render(t, `{prometheusRule: {enabled: true, labels: {release: p}, runbookURL: "https://docs.example/runbook"}, grafanaDashboard: {enabled: true}}`)
	rules := get[struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Spec                         ruleFile
	}](t, r, "PrometheusRule/deltagate")
	configMap := get[corev1.ConfigMap](t, r, "ConfigMap/deltagate-dashboard")
	equal(t, rules.Labels["release"]+configMap.Labels["grafana_dashboard"], "p1")

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	must(t, json.Unmarshal([]byte(configMap.Data["deltagate-files.json"]), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, rule{Record: fmt.Sprint("query_", len(queries)), Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return rules.Spec.Groups[0].Rules, queries
}

var (
	selector = regexp.MustCompile(`(deltagate_\w+)(?:\{(.*?)\})?`)
	grouping = regexp.MustCompile(`by \((.*?)\)`)
	matcher  = regexp.MustCompile(`(\w+)=(?:~|"[^"]*")`)
)

// unserved lists what an expression asks for and no series has: a metric, a label or a label's exact value.
func unserved(expr, metrics string) (missing []string) {
	for _, match := range selector.FindAllStringSubmatch(expr, -1) {
		var wanted []string
		for _, label := range matcher.FindAllString(match[2], -1) {
			wanted = append(wanted, strings.TrimSuffix(label, "~"))
		}
		for _, by := range grouping.FindAllStringSubmatch(expr, -1) {
			for label := range strings.SplitSeq(by[1], ", ") {
				wanted = append(wanted, label+"=")
			}
		}
		// Prometheus adds the namespace.
		wanted = slices.DeleteFunc(wanted, func(label string) bool { return strings.HasPrefix(label, "namespace=") })
		if !slices.ContainsFunc(regexp.MustCompile(`(?m)^`+match[1]+`[{ ].*`).FindAllString(metrics, -1), func(series string) bool {
			return !slices.ContainsFunc(wanted, func(label string) bool { return !strings.Contains(series, label) })
		}) {
			missing = append(missing, fmt.Sprint(match[1], wanted))
		}
	}
	return missing
}

func TestTheDataPlaneServesEveryMetricThatIsNamed(t *testing.T) {
	alerts, queries := monitoring(t)
	config := servertest.Default()
	config.DataSources = append(config.DataSources, bundle.DataSource{
		Name: "pulled", Pull: &bundle.Pull{Schedule: "@every 1s", Directory: &bundle.DirectoryPull{Root: t.TempDir()}},
	})
	s := servertest.Start(t, config)
	for _, source := range config.DataSources {
		header := servertest.Header{"DataSource": source.Name, "Filename": "a.txt", "Content-Type": "text/plain"}
		s.Do(t, http.MethodPost, "/api/v2/deltafile/ingress", header, "a").Want(http.StatusOK)
	}
	var missing []string
	defer func() { equal(t, missing, nil) }()
	servertest.Eventually(t, "every metric is served", func() bool {
		response, err := s.Client.Get(s.MetricsURL + "/metrics")
		must(t, err)
		defer response.Body.Close()
		metrics, err := io.ReadAll(response.Body)
		must(t, err)
		missing = nil
		for _, rule := range slices.Concat(alerts, queries) {
			missing = append(missing, unserved(rule.Expr, string(metrics))...)
		}
		return missing == nil
	})
}
