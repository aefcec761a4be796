// Package upgrade_test opens what earlier releases have stored. Each directory in
// testdata was written by one of them, and never changes.
package upgrade_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/programs"
	"github.com/deltagate/deltagate/test/services"
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	binary.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func run(t *testing.T, args ...string) {
	t.Helper()
	must(t, programs.Complete(exec.Command(binary.Path, args...)))
}

func connect(t *testing.T, server *binary.Process) *client.Client {
	c, err := client.New(client.Config{URL: server.URL})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// stored is a file as its users see it.
type stored struct {
	Record api.DeltaFile `json:"record"`
	SHA256 string        `json:"sha256,omitempty"`
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func list(t *testing.T, c *client.Client) (files []stored) {
	for record, err := range c.Files(t.Context(), api.SearchRequest{}) {
		must(t, err)
		file := stored{Record: *record}
		for i, d := range record.Deliveries {
			if d.State == "IN_FLIGHT" { // the reason for waiting is not stored
				record.Deliveries[i].LastError, record.Deliveries[i].NextAttempt = "", api.Time{}
			}
		}
		if record.ContentDeleted.IsZero() {
			content, err := c.Content(t.Context(), api.ContentRequest{DID: record.DID}, "")
			must(t, err)
			data, err := io.ReadAll(content)
			must(t, err)
			must(t, content.Close())
			file.SHA256 = hash(data)
		}
		files = append(files, file)
	}
	return files
}

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	if *newRelease != "" {
		write(t, filepath.Join("testdata", *newRelease))
	}
	releases, err := filepath.Glob("testdata/*")
	if must(t, err); len(releases) == 0 {
		t.Fatal("there is no stored data")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release)+"/embedded", func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join(release, "data"))))
			wantWhole(t, release, dir)
		})
		t.Run(filepath.Base(release)+"/backup", func(t *testing.T) {
			dir := t.TempDir()
			run(t, "restore", "--data-dir", dir, filepath.Join(release, "backup.tar.gz"))
			wantWhole(t, release, dir)
		})
		t.Run(filepath.Base(release)+"/shared", func(t *testing.T) {
			database, prefix := services.DatabaseURL(services.Postgres(t).Address, services.NewDatabase(t)), services.Unique()
			must(t, services.Exec(t.Context(), database, string(read(t, release, "postgres.sql"))))
			bucket, objects := openBucket(t), os.DirFS(filepath.Join(release, "bucket"))
			must(t, fs.WalkDir(objects, ".", func(key string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					data := read(t, release, "bucket", key)
					_, err = bucket.PutObject(t.Context(), services.Bucket, prefix+"/"+key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
				}
				return err
			}))
			wantWhole(t, release, t.TempDir(), "--database-url", database, "--object-store-url", services.ObjectStoreURL(services.MinIO(t).Address, prefix))
		})
	}
}

func openBucket(t *testing.T) *minio.Client {
	bucket, err := minio.New(services.MinIO(t).Address, &minio.Options{
		Creds: credentials.NewStaticV4(services.AccessKey, services.SecretKey, ""), Region: services.Region,
	})
	must(t, err)
	return bucket
}

// wantWhole requires the release's manifests to load, every record and byte to
// be as it was, searches to find them, and what waited to be delivered.
func wantWhole(t *testing.T, release, dir string, store ...string) {
	var want []stored
	must(t, json.Unmarshal(read(t, release, "files.json"), &want))
	config, manifests := filepath.Join(t.TempDir(), "config.yaml"), read(t, release, "config.yaml")
	must(t, os.WriteFile(config, manifests, 0o600))
	c := connect(t, binary.Serve(t, dir, append(store, "--config", config)...))
	if got := list(t, c); !reflect.DeepEqual(got, want) {
		t.Fatalf("the store holds\n%+v\nwant\n%+v", got, want)
	}
	run(t, append([]string{"verify", "--data-dir", dir}, store...)...)

	must(t, os.WriteFile(config, append(manifests, manifest("EgressSink", "later", "{}")...), 0o600))
	for _, file := range want {
		record := file.Record
		page, err := c.Search(t.Context(), api.SearchRequest{Filter: api.Filter{
			DIDs: []string{record.DID}, Name: record.Name, Metadata: record.Metadata, Annotations: record.Annotations,
		}})
		if must(t, err); len(page.DeltaFiles) != 1 {
			t.Errorf("a search does not find %s", record.Name)
		}
		if record.Stage == "IN_FLIGHT" && record.Imported.IsZero() {
			servertest.Eventually(t, record.Name+" is delivered", func() bool {
				data, err := os.ReadFile(filepath.Join(dir, "later", record.DataSource, record.Name))
				return err == nil && hash(data) == file.SHA256
			})
		}
	}
}

func manifest(kind, name, spec string) string {
	return strings.Join([]string{"---", "apiVersion: deltagate.io/v1alpha1", "kind: " + kind, "metadata: {name: " + name + "}", "spec: " + spec, ""}, "\n")
}
