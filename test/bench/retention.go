package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/deltagate/deltagate/api"
	apiclient "github.com/deltagate/deltagate/api/client"
)

// retentionTime has three rounds, each longer than a file takes to expire and leave its pack.
const retentionTime = 2 * time.Minute

// A gauge is something that must not grow.
type gauge struct {
	name string
	unit float64
	read func() (int64, error)
}

// growth repeats step for a time. It measures each gauge's highest value in the last
// third of that against the one in the third before, and returns the worst ratio.
func (r *run) growth(total time.Duration, step func() error, gauges ...gauge) (worst float64, err error) {
	highest, began := make([][3]int64, len(gauges)), time.Now()
	for third := 0; third < 3; third = int(3 * time.Since(began) / total) {
		if err := step(); err != nil {
			return 0, err
		}
		for i, g := range gauges {
			value, err := g.read()
			if err != nil {
				return 0, err
			}
			highest[i][third] = max(highest[i][third], value)
		}
	}
	var notes []string
	for i, g := range gauges {
		before, last := float64(highest[i][1])/g.unit, float64(highest[i][2])/g.unit
		worst, notes = max(worst, last/before), append(notes, fmt.Sprintf("%s %s then %s", g.name, number(before), number(last)))
	}
	files, err := r.server.metric(`deltagate_ingested_files_total{data_source="` + dataSource + `"}`)
	r.note = fmt.Sprintf("%s files/s; %s", number(float64(files)/time.Since(began).Seconds()), strings.Join(notes, ", "))
	return worst, err
}

func (r *run) diskGauge() gauge {
	return gauge{"MiB on disk", miB, func() (size int64, err error) {
		err = filepath.WalkDir(r.path("data"), func(_ string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if err == nil {
				size += info.Size()
			} else if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
		return size, err
	}}
}

// retentionKeepsUp measures the growth of the store while t is sent at full speed.
func retentionKeepsUp(t traffic) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(noSink)
		if err != nil {
			return 0, err
		}
		l, err := connect(r.ctx, s.address, t)
		if err != nil {
			return 0, err
		}
		defer l.hangUp()
		return r.growth(retentionTime, func() error { return l.sendFor(time.Second) }, r.diskGauge())
	}
}

// soak measures growth under the same mix of calls every second, with delivery and retention.
func soak(total time.Duration) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(expiringSink)
		if err != nil {
			return 0, err
		}
		l, err := connect(r.ctx, s.address, files(kiB, 16))
		if err != nil {
			return 0, err
		}
		defer l.hangUp()
		metric := func(name string, unit float64, series string) gauge {
			return gauge{name, unit, func() (int64, error) { return s.metric(series + " ") }}
		}
		second := time.NewTicker(time.Second)
		defer second.Stop()
		return r.growth(total, func() error {
			<-second.C
			for i := range 200 {
				if err := l.send(l.senders[i%len(l.senders)]); err != nil {
					return err
				}
			}
			return s.withClient(s.useOneFile) // a new connection each time
		}, r.diskGauge(), metric("MiB resident", miB, "process_resident_memory_bytes"),
			metric("goroutines", 1, "go_goroutines"), metric("descriptors", 1, "process_open_fds"))
	}
}

// useOneFile takes a file through all that users do with one.
func (s *server) useOneFile(c *apiclient.Client) error {
	ctx := s.run.ctx
	dids, err := c.Ingest(ctx, apiclient.Upload{Name: "used.bin", DataSource: dataSource, Content: bytes.NewReader(randomBytes(700 * kiB))})
	if err != nil {
		return err
	}
	one := api.ActionRequest{Filter: api.Filter{DIDs: dids}}
	var archive bytes.Buffer
	_, exportErr := c.ExportMatching(ctx, &archive, one.Filter)
	_, replayErr := c.Act(ctx, apiclient.Replay, one)
	_, deleteErr := c.Act(ctx, apiclient.Delete, one)
	_, importErr := c.Import(ctx, &archive)
	_, searchErr := c.Search(ctx, api.SearchRequest{})
	_, statusErr := c.Status(ctx, "1h")
	return errors.Join(exportErr, replayErr, deleteErr, importErr, searchErr, statusErr, get(ctx, s.address, "/api/v2/deltafile/"+dids[0]+"/content", io.Discard))
}
