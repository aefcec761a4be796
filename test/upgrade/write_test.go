package upgrade_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/programs"
	"github.com/deltagate/deltagate/test/services"
)

var newRelease = flag.String("write", "", "first add what this version stores to testdata, under this `name`")

// write stores a file in every state, and keeps that as a directory, a backup, and a database with its bucket.
func write(t *testing.T, release string) {
	must(t, os.Mkdir(release, 0o777))
	config, data := filepath.Join(release, "config.yaml"), t.TempDir()
	must(t, os.WriteFile(config, []byte(manifest("EgressSink", "out", "{}")+
		manifest("DataSource", "delivered", "{routes: [{name: out, to: {name: out}}]}")+
		manifest("DataSource", "waiting", "{routes: [{name: out, to: {name: later}}]}")+
		manifest("DataSource", "failing", `{routes: [{name: out, to: {name: out}, when: "int(name) > 0"}]}`)+
		manifest("DataSource", "expiring", "{retention: {content: 1s, records: forever}}")), 0o600))
	server := binary.Serve(t, data, "--config", config)
	c := connect(t, server)
	fill(t, c, connect(t, binary.Serve(t, t.TempDir())))
	files, err := json.MarshalIndent(list(t, c), "", "  ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(release, "files.json"), files, 0o600))
	run(t, "backup", "--data-dir", data, "-f", filepath.Join(release, "backup.tar.gz"))
	must(t, server.Stop())
	must(t, os.CopyFS(filepath.Join(release, "data"), os.DirFS(data)))

	database, prefix := services.DatabaseURL(services.Postgres(t).Address, services.NewDatabase(t)), services.Unique()
	run(t, "migrate", "--data-dir", data, "--database-url", database, "--object-store-url", services.ObjectStoreURL(services.MinIO(t).Address, prefix))
	dump, err := exec.Command(programs.Need(t, "pg_dump"), "--inserts", "--no-owner", database).Output()
	must(t, err)
	// Only psql knows the lines that start with a backslash.
	must(t, os.WriteFile(filepath.Join(release, "postgres.sql"), regexp.MustCompile(`(?m)^(\\.*|--.*)\n+`).ReplaceAll(dump, nil), 0o600))
	bucket := openBucket(t)
	for object := range bucket.ListObjectsIter(t.Context(), services.Bucket, minio.ListObjectsOptions{Prefix: prefix + "/", Recursive: true}) {
		must(t, object.Err)
		must(t, bucket.FGetObject(t.Context(), services.Bucket, object.Key, filepath.Join(release, "bucket", strings.TrimPrefix(object.Key, prefix)), minio.GetObjectOptions{}))
	}
}

func fill(t *testing.T, c, elsewhere *client.Client) {
	send := func(c *client.Client, source, name string, lines int) string {
		dids, err := c.Ingest(t.Context(), client.Upload{
			Name: name, DataSource: source, MediaType: "text/plain", IdempotencyKey: name,
			Metadata: map[string]string{"site": "Zürich \"north\"\n"}, Content: strings.NewReader(strings.Repeat(name+"\n", lines)),
		})
		must(t, err)
		return dids[0]
	}
	act := func(action client.Action, did string) {
		_, err := c.Act(t.Context(), action, api.ActionRequest{Filter: api.Filter{DIDs: []string{did}}})
		must(t, err)
	}
	expired := send(c, "expiring", "expired.txt", 1)
	delivered := send(c, "delivered", "dir/plain.txt", 3)
	must(t, c.Annotate(t.Context(), delivered, map[string]string{"état": "vu"}, false))
	act(client.Replay, delivered)
	send(c, "delivered", "empty.txt", 0)
	send(c, "waiting", "two blocks, café.txt", 3200)
	act(client.Cancel, send(c, "waiting", "cancelled.txt", 1))
	send(c, "failing", "failed.txt", 1)
	act(client.Acknowledge, send(c, "failing", "acknowledged.txt", 1))

	var archive bytes.Buffer
	_, err := elsewhere.Export(t.Context(), &archive, send(elsewhere, "default", "imported.txt", 2))
	must(t, err)
	_, err = c.Import(t.Context(), &archive)
	must(t, err)
	servertest.Eventually(t, "content has expired", func() bool {
		record, err := c.Get(t.Context(), expired)
		return err == nil && !record.ContentDeleted.IsZero()
	})
}
