package manifest

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/deltagate/deltagate/bundle"
)

// inCluster compiles as the operator does, with three replicas and two volumes.
func inCluster(t *testing.T, text string) (*bundle.Bundle, []Problem) {
	t.Helper()
	var set resourceSet
	problems, _ := set.addFile(File{Name: "m.yaml", Data: []byte(text)})
	equal(t, problems, nil)
	resources := set.resources()
	resources.Cluster = &Cluster{Replicas: 3, Volumes: map[string]Mount{"rw": {Path: "/rw"}, "ro": {Path: "/ro", ReadOnly: true}}}
	return Compile(resources, set.secret)
}

func TestRateLimitIsSharedOnlyInACluster(t *testing.T) {
	text := doc("DataPlane", "default", "replicas: 0") + doc("DataSource", "a", "maxErrors: 5, rateLimit: {files: 1, bytes: 3Ki}")
	alone := mustLoad(t, text).DataSources[0]
	equal(t, alone, bundle.DataSource{Name: "a", MaxErrors: 5, RateLimit: &bundle.RateLimit{Files: 1, Bytes: 3072, Per: time.Second}})
	b, _ := inCluster(t, text)
	equal(t, b.DataSources[0].RateLimit, &bundle.RateLimit{Files: 1.0 / 3, Bytes: 1024, Per: time.Second})
}

func TestBadConditionKeepsTheLastGoodSpec(t *testing.T) {
	source := func(when, token string) string {
		return doc("EgressSink", "s", "") + secretDoc("s", "stringData: {token: "+token+"}") +
			doc("DataSource", "a", `aliases: [A], routes: [{name: r, to: {name: s}, when: "`+when+`"}],
  pull: {schedule: "@daily", hook: {url: "http://a.example", credentials: {tokenSecretRef: {name: s, key: token}}}}`)
	}
	w := watch(t, map[string]string{"m.yaml": source("size > 1", "x")})
	want := w.bundle.DataSources[0]
	equal(t, want.Routes[0].When, "size > 1")
	want.Retention = KeepAll()
	for _, text := range []string{source("sise > 2", "x"), source("size", "x")} {
		w.write("m.yaml", text)
		equal(t, w.settle().DataSources, []bundle.DataSource{want})
	}
	contains(t, w.out.String(), "spec.routes[0].when: column 1: undeclared reference to 'sise'")

	w.write("m.yaml", source("size", "rotated"))
	want.Pull = nil
	equal(t, w.settle().DataSources, []bundle.DataSource{want})
	b, _ := loadText(source("size", "x"))
	equal(t, b.DataSources, nil)
}

func TestDirectoryIsRelativeToItsManifest(t *testing.T) {
	dir := writeDir(t, map[string]string{"conf/m.yaml": doc("DataSource", "a",
		`pull: {schedule: "@every 1m", timeZone: Europe/Paris, directory: {path: ../in, subPath: ./eu/, include: ["*.{csv,txt}"], exclude: [tmp/**], deleteAfter: true}}`)})
	t.Chdir(dir)
	b, problems := Load(ReadPath("conf"))
	equal(t, problems, nil)
	equal(t, b.DataSources[0].Pull, &bundle.Pull{Schedule: "@every 1m", TimeZone: "Europe/Paris", Directory: &bundle.DirectoryPull{
		Root: filepath.Join(dir, "in"), SubPath: "eu", Include: []string{"*.{csv,txt}"}, Exclude: []string{"tmp/**"}, StableFor: 5 * time.Second, DeleteAfter: true,
	}})
}

func TestPullsInACluster(t *testing.T) {
	pull := func(annotation, spec string) *bundle.Pull {
		b, problems := inCluster(t, doc("DataSource", "a\n  annotations: {"+annotation+"}", `pull: {schedule: "@daily", `+spec+"}"))
		equal(t, problems, nil)
		return b.DataSources[0].Pull
	}
	equal(t, pull("", "directory: {volume: rw, stableFor: 0s, deleteAfter: true}"), &bundle.Pull{Schedule: "@daily", Directory: &bundle.DirectoryPull{Root: "/rw", DeleteAfter: true}})
	equal(t, pull("", `s3: {url: "s3://files/in", deleteAfter: true}`).S3, &bundle.BucketPull{Bucket: bundle.Bucket{URL: "s3://files/in", Timeout: time.Minute}, DeleteAfter: true})
	first, second := pull("deltagate.io/run-now: a", `http: {url: "http://a"}`), pull("deltagate.io/run-now: b", `http: {url: "http://a"}`)
	equal(t, first.HTTP, &bundle.Endpoint{URL: "http://a", Timeout: time.Minute})
	if first.Trigger == "" || first.Trigger == second.Trigger {
		t.Errorf("the triggers are %q and %q", first.Trigger, second.Trigger)
	}
}

func TestSourceWithABadPullStillTakesFiles(t *testing.T) {
	const daily = `schedule: "@daily", `
	for spec, want := range map[string]string{
		`schedule: daily, http: {url: "http://a"}`:                                          "PullInvalid spec.pull: the schedule",
		daily + `timeZone: Paris, http: {url: "http://a"}`:                                  "PullInvalid spec.pull: the time zone",
		daily + `http: {url: "http://a", headers: {Range: bytes=0-9}}`:                      "PullInvalid spec.pull.http.headers.Range",
		daily + `hook: {url: "http://a", credentials: {tokenSecretRef: {name: s, key: k}}}`: "SecretNotFound spec.pull.hook.credentials",
		daily + "directory: {path: /etc/deltagate}":                                         "PullInvalid spec.pull.directory.path: in a cluster",
		daily + "directory: {volume: other}":                                                "VolumeNotFound spec.pull.directory.volume",
		daily + "directory: {volume: ro, deleteAfter: true}":                                "PullInvalid spec.pull.directory.deleteAfter",
		daily + `directory: {volume: ro, include: ["*.{csv"]}`:                              "PullInvalid spec.pull.directory.include[0]",
		daily + "directory: {volume: rw, exclude: [a, keep/]}":                              "PullInvalid spec.pull.directory.exclude[1]",
		daily + "directory: {volume: rw, exclude: [./keep/**]}":                             "PullInvalid spec.pull.directory.exclude[0]",
	} {
		b, problems := inCluster(t, doc("DataSource", "a", "maxErrors: 1, pull: {"+spec+"}"))
		equal(t, b.DataSources, []bundle.DataSource{{Name: "a", MaxErrors: 1}})
		contains(t, fmt.Sprintf("%s %s: %s", problems[0].Reason, problems[0].Field, problems[0].Message), want)
	}
}
