package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"
)

// cli runs a command against s to its end, and returns its output and how long it took.
func (s *server) cli(args ...string) ([]byte, time.Duration, error) {
	r := s.run
	cmd, err := r.command("deltagate", append(args, "--url", "http://"+s.address, "--token", token)...)
	if err == nil {
		err = r.settle()
	}
	if err != nil {
		return nil, 0, err
	}
	var out bytes.Buffer
	cmd.Stdout = &out
	began := time.Now()
	p, err := r.launch(cmd)
	if err != nil {
		return nil, 0, err
	}
	defer context.AfterFunc(r.ctx, p.interrupt)()
	r.peak = max(r.peak, p.awaitPeak())
	if !cmd.ProcessState.Success() {
		return nil, 0, p.failure(args[0] + " failed")
	}
	return out.Bytes(), time.Since(began), nil
}

// sendFiles measures `deltagate send` of a directory tree, from its start to its end.
func sendFiles(r *run) (float64, error) {
	if err := r.fillOutbox(); err != nil {
		return 0, err
	}
	s, err := r.serve(missingSink)
	if err != nil {
		return 0, err
	}
	out, took, err := s.cli("send", r.outbox, "--metadata", "env=bench", "--metadata", "team=a")
	if stored := bytes.Count(out, []byte("\n")); err == nil && stored != r.files {
		err = fmt.Errorf("got %d DIDs for %d files", stored, r.files)
	}
	return float64(r.files) / took.Seconds(), err
}

// fillOutbox writes the files of 1 KiB at its first use, a thousand to a directory.
func (r *run) fillOutbox() error {
	if r.outbox != "" {
		return nil
	}
	log.Printf("writing %s files", number(float64(r.files)))
	outbox := filepath.Join(r.root, "outbox")
	for i := range r.files {
		dir := filepath.Join(outbox, fmt.Sprint(i/1000))
		err := errors.Join(r.ctx.Err(), os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, fmt.Sprintf("file-%d.bin", i)), randomBytes(kiB), 0o600))
		if err != nil {
			return err
		}
	}
	r.outbox = outbox
	return nil
}

// moveArchive runs an export or an import of want files, and returns their rate.
func (s *server) moveArchive(want int, args ...string) (float64, error) {
	out, took, err := s.cli(append(args, "--output", "json")...)
	if err != nil {
		return 0, err
	}
	var summary struct{ Count int }
	if err := json.Unmarshal(out, &summary); err != nil || summary.Count != want {
		return 0, errors.Join(err, fmt.Errorf("%s moved %d of %d files", args[0], summary.Count, want))
	}
	return float64(want) / took.Seconds(), nil
}

const archiveName = "archive.tar"

func exportRate(records int) measure {
	return func(r *run) (float64, error) {
		s, store, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		return s.moveArchive(store.count, "export", "--all", "--file", archiveName)
	}
}

func importRate(records int) measure {
	return func(r *run) (float64, error) {
		if _, err := exportRate(records)(r); err != nil {
			return 0, err
		}
		_, rate, err := r.importAfresh(r.stores[records].count)
		return rate, err
	}
}

// importAfresh replaces the run's server by one with an empty store, and imports the run's archive.
func (r *run) importAfresh(want int) (*server, float64, error) {
	if err := errors.Join(r.stopAll(), os.RemoveAll(r.path("data"))); err != nil {
		return nil, 0, err
	}
	s, err := r.serve(missingSink)
	if err != nil {
		return nil, 0, err
	}
	rate, err := s.moveArchive(want, "import", archiveName)
	return s, rate, err
}

// largeArchive measures, in MiB, the most that either server or either command
// needs to move the large file to another store.
func largeArchive(r *run) (float64, error) {
	s, err := r.serve(missingSink)
	if err != nil {
		return 0, err
	}
	sent, imported := sha256.New(), sha256.New()
	did, err := upload(r.ctx, s.address, "large.bin", io.TeeReader(io.LimitReader(randomContent(), r.largeFile), sent), r.largeFile)
	if err != nil {
		return 0, err
	}
	if _, err := s.moveArchive(1, "export", did, "--file", archiveName); err != nil {
		return 0, err
	}
	if s, _, err = r.importAfresh(1); err != nil {
		return 0, err
	}
	if err := get(r.ctx, s.address, "/api/v2/deltafile/"+did+"/content", imported); err != nil {
		return 0, err
	}
	if !bytes.Equal(sent.Sum(nil), imported.Sum(nil)) {
		return 0, fmt.Errorf("sent SHA-256 %x, but imported %x", sent.Sum(nil), imported.Sum(nil))
	}
	err = r.stopAll()
	return float64(r.peak) / miB, err
}
