//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/test/services"
)

// TestScaleOut follows docs/backup.md from an embedded store to two replicas on PostgreSQL and MinIO.
func TestScaleOut(t *testing.T) {
	host := nodeIP(t)
	database, endpoint := services.NewDatabaseAt(t, host), "http://"+services.MinIOAt(t, host).Address
	bucket := "s3://" + services.Bucket + "/" + services.Unique()
	store := bucket + "?endpoint=" + endpoint
	shared := fmt.Sprintf("database: {secretName: db-app}, objectStore: {url: %q, endpoint: %q, region: %s, secretName: s3-keys}", bucket, endpoint, services.Region)

	s := newSite(t)
	s.helm("")
	s.offerSecret("db-app", "uri: "+database)
	s.offerSecret("s3-keys", "AWS_ACCESS_KEY_ID: "+services.AccessKey+", AWS_SECRET_ACCESS_KEY: "+services.SecretKey)
	s.apply(routedSource("load"))
	s.ready("datasource/load")
	l, to := newLoad(), s.sender("load", s.adminToken())
	to.sendUntil("first.txt", "first", "200")
	stop := l.start(to)
	l.awaitMore(s)
	stop()
	s.apply(resource("DataSource", "late", "routes: [{name: archive, to: {name: missing}}]"))
	s.awaitReason("datasource/late", "Serving", "Ready")
	s.sender("late", s.adminToken()).send("owed.txt", "owed", "200")

	backUpAndRestore(s)
	to.sendUntil("first.txt", "first", "200")
	l.wantStored(to)

	before := s.pods()
	s.helm("dataPlane: {replicas: 2, "+shared+"}", "--wait=hookOnly")
	s.awaitReason("dataplane/default", "Ready", "StoreChangeRefused")
	to.send("refused.txt", "still embedded", "200")
	s.equal("the pods", s.pods(), before)

	s.stopServer()
	s.startJob("migrate", "s3://files/deltagate?endpoint=https://s3.example.com", store)
	s.awaitJob("migrate")
	s.helm(fmt.Sprintf("dataPlane: {replicas: 2, acknowledgeStore: %q, %s}", store, shared))
	s.equal("the store", s.get("dataplane/default", "{.status.store} {.status.persistentVolumeClaim}"), store+" ")
	s.equal("the old claim", s.get("pvc/deltagate", "{.status.phase}{.metadata.deletionTimestamp}"), "Bound")
	s.kubectl("wait", "pdb/deltagate", "--for=jsonpath={.status.disruptionsAllowed}=1")
	to.sendUntil("first.txt", "first", "200")

	rollUnderLoad(to, l, func() { s.offerSecret("db-app", "uri: "+database+"?application_name=rotated") })
	l.wantStored(to)
	l.wantDelivered(s)
	s.kubectl("exec", "deploy/deltagate", "--", "deltagate", "verify")
	s.apply(resource("EgressSink", "missing", ""))
	s.eventually(func() error {
		_, err := s.inSink("missing", "cat", "late/owed.txt")
		return err
	})
}

func backUpAndRestore(s site) {
	s.kubectl("exec", "deploy/deltagate", "--", "deltagate", "verify")
	backup := s.kubectl("exec", "deploy/deltagate", "--", "deltagate", "backup")
	s.stopServer()
	lost := s.get("pvc/deltagate", "{.metadata.uid}")
	s.kubectl("delete", "pvc/deltagate")
	s.startJob("restore")
	s.kubectl("wait", "job/deltagate-restore", "--timeout="+patience.String(), "--for=jsonpath={.status.ready}=1")
	s.must(s.tryKubectl(backup, "attach", "-i", "job/deltagate-restore"))
	s.awaitJob("restore")
	if s.get("pvc/deltagate", "{.metadata.uid}") == lost {
		s.t.Fatal("the backup was not restored onto a new claim")
	}
	s.helm("")
}

// rollUnderLoad sends from before the change until the last old pod has ended.
func rollUnderLoad(to sender, l *load, change func()) {
	s, sent := to.site, l.sent
	old := strings.Fields(s.kubectl("get", "pods", "-l", component("data-plane"), "-o", "name"))
	s.equal("the number of pods", fmt.Sprint(len(old)), "2")
	// Slow uploads keep requests in flight at every moment.
	l.padding, l.failures = 128<<10, nil
	to.flags = append(slices.Clone(to.flags), "--limit-rate", "400K")
	stop := l.start(to)
	l.awaitMore(s)
	change()
	s.awaitGone(old...)
	s.ready("dataplane/default")
	l.awaitMore(s)
	stop()
	s.equal("the failed requests", strings.Join(l.failures, "\n"), "")
	s.t.Logf("none of %d requests failed during the rolling update", l.sent-sent)
}

func (s site) offerSecret(name, data string) {
	s.t.Helper()
	s.apply(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s, labels: {deltagate.io/use: 'true'}}\nstringData:\n  %s",
		name, strings.ReplaceAll(data, ", ", "\n  ")))
}

func (s site) stopServer() {
	s.t.Helper()
	s.helm("dataPlane: {replicas: 0}", "--wait=hookOnly")
	s.awaitReason("dataplane/default", "Ready", "Stopped")
}

// startJob applies a Job of config/jobs, with the image and further pairs of old and new text replaced.
func (s site) startJob(name string, edits ...string) {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(root, "config/jobs", name+".yaml"))
	s.apply(strings.NewReplacer(append(edits, "deltagate:dev", image)...).Replace(s.must(string(text), err)))
}

func (s site) awaitJob(name string) {
	s.t.Helper()
	job := "job/deltagate-" + name
	_, err := s.tryKubectl("", "wait", job, "--for=condition=Complete", "--timeout="+patience.String())
	s.t.Log(s.kubectl("logs", job))
	s.must("", err)
	s.kubectl("delete", job)
}

// wantStored reads every acknowledged file through the API.
func (l *load) wantStored(from sender) {
	from.t.Helper()
	l.wantEach(from.site, func(name string) (string, error) {
		status, content := from.curl("", "/api/v2/deltafile/"+l.dids[name]+"/content")
		if status != "200" {
			return "", fmt.Errorf("%s %s", status, content)
		}
		return content, nil
	})
}

// wantDelivered reads every acknowledged file from the sink's volume.
func (l *load) wantDelivered(s site) {
	s.t.Helper()
	l.awaitListed(s)
	l.wantEach(s, func(name string) (string, error) { return s.inSink("egress-sink", "cat", "load/"+name) })
	s.t.Logf("all %d acknowledged files are intact at the sink", l.count())
}

func (l *load) wantEach(s site, read func(name string) (string, error)) {
	s.t.Helper()
	var readers errgroup.Group
	readers.SetLimit(4)
	for name := range l.acknowledged {
		readers.Go(func() error {
			got, err := read(name)
			if err != nil {
				return fmt.Errorf("read %s: %w", name, err)
			}
			if want := l.acknowledged[name]; got != want {
				return fmt.Errorf("%s holds %d bytes %.40q, want %d bytes %.40q", name, len(got), got, len(want), want)
			}
			return nil
		})
	}
	s.must("", readers.Wait())
}
