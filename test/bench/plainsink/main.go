// Command plainsink is the reference for the sink's benchmark: it creates and
// writes a file and its metadata file, and neither syncs nor renames them.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8081", "address to listen on")
	dir := flag.String("dir", ".", "directory to write to")
	flag.Parse()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /probe", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		if err := write(*dir, r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	server := &http.Server{Addr: *listen, Handler: mux, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func write(dir string, r *http.Request) error {
	metadata := []byte(r.Header.Get("DeltafiMetadata"))
	var file struct{ Filename string }
	if err := json.Unmarshal(metadata, &file); err != nil {
		return err
	}
	content, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	name := filepath.Join(dir, filepath.Base(file.Filename))
	return errors.Join(os.WriteFile(name, content, 0o644), os.WriteFile(name+".POST.metadata.json", metadata, 0o644))
}
