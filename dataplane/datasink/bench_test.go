package datasink

import (
	"bytes"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

var binaryFlag = flag.String("binary", "", "the deltagate that BenchmarkDrain runs")

const benchSource = `
apiVersion: deltagate.io/v1alpha1
kind: DataSource
metadata: {name: default}
spec: {routes: [{name: out, to: {kind: %s, name: out}}]}
`

const benchSink = `---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {AWS_ACCESS_KEY_ID: ` + services.AccessKey + `, AWS_SECRET_ACCESS_KEY: "` + services.SecretKey + `"}
---
apiVersion: deltagate.io/v1alpha1
kind: %s
metadata: {name: out}
spec: {%s}
`

// BenchmarkDrain times a real server on a backlog of b.N files. Set that with -benchtime 1000x.
func BenchmarkDrain(b *testing.B) {
	if binary.Path = *binaryFlag; binary.Path == "" {
		b.Skip("name a built deltagate with -binary")
	}
	discard := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer discard.Close()
	for _, size := range []int{1 << 10, 16 << 20} {
		for _, to := range []string{"raw", "raw256", "flowfile", "deltafi", "s3", "egress"} {
			b.Run(fmt.Sprintf("%dKiB/%s", size>>10, to), func(b *testing.B) {
				kind, spec := "DataSink", fmt.Sprintf("http: {url: %q, format: %s}", discard.URL, to)
				switch to {
				case "raw256":
					spec = fmt.Sprintf("http: {url: %q}, concurrency: 256", discard.URL)
				case "deltafi":
					other := serveWith(b, b.TempDir(), fmt.Sprintf(benchSource, "DataSink"))
					spec = fmt.Sprintf("http: {url: %q, format: deltafi}", other.URL+"/api/v2/deltafile/ingress")
				case "s3":
					spec = fmt.Sprintf("s3: {url: %q, credentials: {secretName: keys}}", services.ObjectStoreURL(services.MinIO(b).Address, services.Unique()))
				case "egress":
					kind, spec = "EgressSink", ""
				}
				drain(b, size, fmt.Sprintf(benchSource, kind), fmt.Sprintf(benchSink, kind, spec))
			})
		}
	}
}

func serveWith(b *testing.B, dir, manifests string, flags ...string) *binary.Process {
	config := filepath.Join(b.TempDir(), "config.yaml")
	must(b, os.WriteFile(config, []byte(manifests), 0o600))
	return binary.Serve(b, dir, append(flags, "--config", config, "--log-level", "error")...)
}

func drain(b *testing.B, size int, source, sink string) {
	dir, data := b.TempDir(), make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	server := serveWith(b, dir, source)
	for i := 0; i < b.N; {
		var stream []byte
		for ; i < b.N && len(stream) < 4<<20; i++ {
			attributes := map[string]string{"filename": strconv.Itoa(i), "dataSource": "default"}
			stream = append(flowfile.AppendHeader(stream, flowfile.Header{Attributes: attributes, Size: int64(size)}), data...)
		}
		response, err := http.Post(server.URL+"/api/v2/deltafile/ingress", flowfile.MediaTypeV3, bytes.NewReader(stream))
		must(b, err)
		if must(b, response.Body.Close()); response.StatusCode != http.StatusOK {
			b.Fatal(response.Status)
		}
	}
	must(b, server.Stop())

	var metrics string
	must(b, services.FreeAddresses(&metrics))
	serveWith(b, dir, source+sink, "--metrics-listen", metrics)
	b.ResetTimer()
	var peak float64
	for delivered := 0.0; int(delivered) < b.N; {
		time.Sleep(50 * time.Millisecond)
		response, err := http.Get("http://" + metrics + "/metrics")
		must(b, err)
		page, err := io.ReadAll(response.Body)
		must(b, errors.Join(err, response.Body.Close()))
		delivered, peak = metric(page, "deltagate_delivered_files_total"), max(peak, metric(page, "process_resident_memory_bytes"))
	}
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "files/s")
	b.ReportMetric(peak/(1<<20), "MiB-resident")
}

func metric(page []byte, name string) (value float64) {
	if match := regexp.MustCompile(`\n` + name + `\S* (\S+)`).FindSubmatch(page); match != nil {
		value, _ = strconv.ParseFloat(string(match[1]), 64) // Prometheus wrote it
	}
	return value
}
