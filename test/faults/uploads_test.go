package faults_test

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing/iotest"
	"time"

	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/dataplane/deltafile"
	"github.com/deltagate/deltagate/dataplane/flowfile"
	"github.com/deltagate/deltagate/dataplane/record"
)

// encode returns one file as it is, and several as FlowFiles.
func encode(files []*file) (upload client.Upload, body []byte) {
	first := files[0]
	upload = client.Upload{DataSource: first.source, IdempotencyKey: first.name}
	if len(files) == 1 {
		upload.Name = first.name
		return upload, first.bytes(first.size)
	}
	upload.MediaType = api.PackMediaType
	for _, f := range files {
		body = flowfile.AppendHeader(body, flowfile.Header{Attributes: map[string]string{api.NameAttribute: f.name}, Size: int64(f.size)})
		body = append(body, f.bytes(f.size)...)
	}
	return upload, body
}

func (s *sender) upload(files ...*file) *request {
	announced := s.random.IntN(4) > 0
	return &request{files: files, send: func(server *client.Client) error {
		upload, body := encode(files)
		if upload.Content = bytes.NewReader(body); announced {
			upload.Size = int64(len(body))
		}
		dids, err := server.Ingest(s.t.Context(), upload)
		if err != nil {
			return err
		}
		if len(dids) != len(files) {
			return fmt.Errorf("%d files got %d DIDs", len(files), len(dids))
		}
		for i, f := range files {
			s.entries = append(s.entries, &entry{file: f, did: dids[i]})
		}
		return nil
	}}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// stall sends part of an upload and returns. Calling hangUp leaves the upload in doubt.
func (s *sender) stall(server *client.Client) (hangUp func()) {
	r := s.upload(s.newFiles(1+s.random.IntN(5), s.source())...)
	r.cutShort = true
	upload, body := encode(r.files)
	stalled, release, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	upload.Content = io.MultiReader(bytes.NewReader(body[:s.random.IntN(len(body)+1)]), readerFunc(func([]byte) (int, error) {
		close(stalled)
		<-release
		return 0, io.EOF
	}), iotest.ErrReader(errors.New("the sender gave up")))
	go func() {
		_, err := server.Ingest(s.t.Context(), upload)
		ended <- err
	}()
	select {
	case <-stalled:
	case err := <-ended:
		s.t.Fatalf("an upload ended before it stalled: %v", err)
	}
	return func() {
		close(release)
		if <-ended == nil {
			s.t.Error("an upload that was cut short was acknowledged")
		}
		s.doubts = append(s.doubts, r)
	}
}

func (s *sender) importing(files []*file) *request {
	var archive bytes.Buffer
	var entries []*entry
	out := tar.NewWriter(&archive)
	add := func(name string, data []byte) error {
		err := out.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))})
		if err == nil {
			_, err = out.Write(data)
		}
		return err
	}
	// Within one millisecond, so that the places of deleted imports are taken again.
	created := api.Time{Time: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, f := range files {
		did, object := uuid.New(), uuid.New()
		content := record.Content{Name: f.name, MediaType: "text/plain", Segments: []record.Segment{{UUID: object, Size: int64(f.size), DID: did}}}
		data, err := json.Marshal(record.Record{
			DID: did, Name: f.name, DataSource: f.source, Stage: deltafile.Complete, Created: created,
			Flows: []record.Flow{{Actions: []record.Action{{Type: "INGRESS", State: "COMPLETE", Content: []record.Content{content}}}}},
		})
		if err := errors.Join(err, add(fmt.Sprint(did, ".json"), data), add(fmt.Sprintf("content/%.3s/%[1]s/%s", did, object), f.bytes(f.size))); err != nil {
			s.t.Error(err)
		}
		entries = append(entries, &entry{file: f, did: did.String(), imported: true})
	}
	if err := out.Close(); err != nil {
		s.t.Error(err)
	}
	return &request{files: files, send: func(server *client.Client) error {
		result, err := server.Import(s.t.Context(), bytes.NewReader(archive.Bytes()))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(result.Errors, func(refusal string) bool { return !files[0].littered || !strings.Contains(refusal, "already exists") }) {
			return fmt.Errorf("the import gives %+v", result)
		}
		s.entries = append(s.entries, entries...)
		return nil
	}}
}
