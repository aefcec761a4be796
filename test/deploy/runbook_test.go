package deploy

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestAlertsLinkToTheRunbook(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	must(t, err)
	alerts, _ := monitoring(t)
	for _, alert := range alerts {
		anchor := strings.TrimPrefix(alert.Annotations["runbook_url"], "https://docs.example/runbook#")
		if !regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", " ") + `$`).Match(runbook) {
			t.Errorf("%s: the runbook has no heading for %q", alert.Alert, anchor)
		}
	}
}
