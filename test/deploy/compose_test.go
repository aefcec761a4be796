package deploy

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestComposeTakesDeltaFisVariables(t *testing.T) {
	for _, c := range []struct {
		env           []string
		enabled, drop string
	}{
		{nil, "true", "false"},
		{[]string{"EGRESS_SINK_ENABLED=false", "EGRESS_SINK_DROP_METADATA=yes"}, "false", "yes"},
	} {
		cmd := command(t, "docker-compose", "--file", "compose.yaml", "config", "--format", "json")
		cmd.Env = slices.Concat(c.env, []string{"DATA_DIR=/srv/files", "HOME=" + t.TempDir()})
		text, err := output(cmd)
		must(t, err)
		var config struct {
			Services map[string]struct {
				Command     []string
				Environment map[string]string
				Volumes     []struct{ Source, Target string }
			}
		}
		must(t, json.Unmarshal([]byte(text), &config))
		service := config.Services["deltagate"]
		equal(t, service.Environment, map[string]string{"EGRESS_SINK_ENABLED": c.enabled, "EGRESS_SINK_DROP_METADATA": c.drop})
		// The sink's files are in <data-dir>/egress-sink.
		equal(t, service.Volumes[0].Source, "/srv/files")
		equal(t, slices.Contains(service.Command, "--data-dir="+service.Volumes[0].Target), true)
	}
}
