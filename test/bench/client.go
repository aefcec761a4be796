package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// client makes the requests that are not part of a timed load. Unlike the
// default one, it knows no proxy.
var client = &http.Client{Transport: &http.Transport{ResponseHeaderTimeout: patience}}

func authorized(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+token)
	return client.Do(req)
}

// do sends req and copies the body of a 200 to out.
func do(req *http.Request, out io.Writer) error {
	resp, err := authorized(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := refusal(resp); err != nil {
		return fmt.Errorf("%s %s: %w", req.Method, req.URL.Path, err)
	}
	_, err = io.Copy(out, resp.Body)
	return err
}

func refusal(resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(resp.Body, 300)) // The status is the error; this only explains it.
	return fmt.Errorf("answered %s: %q", resp.Status, bytes.TrimSpace(reason))
}

func get(ctx context.Context, address, path string, out io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return err
	}
	return do(req, out)
}

// answers is the readiness check of an HTTP server.
func (r *run) answers(address, path string) func() error {
	return func() error { return get(r.ctx, address, path, io.Discard) }
}

// upload streams one file to ingress and returns its DID.
func upload(ctx context.Context, address, name string, content io.Reader, size int64) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+ingressPath, content)
	if err != nil {
		return "", err
	}
	req.ContentLength, req.Header = size, ingressHeader(name)
	var did bytes.Buffer
	err = do(req, &did)
	return did.String(), err
}
