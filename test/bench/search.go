package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/deltagate/deltagate/api"
	apiclient "github.com/deltagate/deltagate/api/client"
)

// The sought file is the oldest of each filled store, and so the last that a
// scan would reach. Every other file has its metadata key too.
const soughtName = "sought.bin"

var (
	soughtMetadata    = map[string]string{"team": "sought"}
	soughtAnnotations = map[string]string{"case": "sought"}
)

// withClient lends use the Go client.
func (s *server) withClient(use func(*apiclient.Client) error) error {
	c, err := apiclient.New(apiclient.Config{URL: "http://" + s.address, Token: token, Timeout: patience})
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c)
}

func (s *server) plantSought() error {
	return s.withClient(func(c *apiclient.Client) error {
		dids, err := c.Ingest(s.run.ctx, apiclient.Upload{
			Name: soughtName, DataSource: dataSource, Metadata: soughtMetadata, Content: bytes.NewReader(randomBytes(kiB)),
		})
		if err != nil {
			return err
		}
		return c.Annotate(s.run.ctx, dids[0], soughtAnnotations, false)
	})
}

// findSought measures the first search of a freshly started server, in milliseconds.
func findSought(records int, filter api.Filter) measure {
	return func(r *run) (float64, error) {
		s, _, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		began := time.Now()
		err = s.withClient(func(c *apiclient.Client) error {
			var names []string
			for file, err := range c.Files(r.ctx, api.SearchRequest{Filter: filter}) {
				if err != nil {
					return err
				}
				if names = append(names, file.Name); len(names) > 1 {
					break
				}
			}
			if len(names) != 1 || names[0] != soughtName {
				return fmt.Errorf("found %q, not %s alone", names, soughtName)
			}
			return nil
		})
		return time.Since(began).Seconds() * 1e3, err
	}
}

// firstPage measures the mean time to get the newest hundred files, in microseconds.
func firstPage(records int) measure {
	const limit = 100
	return func(r *run) (mean float64, err error) {
		s, _, err := r.serveFilled(records)
		if err != nil {
			return 0, err
		}
		err = s.withClient(func(c *apiclient.Client) (err error) {
			mean, err = r.latency(func() error {
				page, err := c.Search(r.ctx, api.SearchRequest{Limit: limit})
				if err == nil && len(page.DeltaFiles) != limit {
					err = fmt.Errorf("the page has %d files, not %d", len(page.DeltaFiles), limit)
				}
				return err
			})
			return err
		})
		return mean, err
	}
}
