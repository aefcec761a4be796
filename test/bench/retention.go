package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

const (
	retention = 5 * time.Second
	// retentionRound is longer than a file takes to expire and leave its pack.
	retentionRound = 40 * time.Second
)

// retentionKeepsUp sends at full speed for three rounds, and measures the
// store's largest size in the last against that in the one before.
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
		var largest [3]int64
		began := time.Now()
		for round := 0; round < len(largest); round = int(time.Since(began) / retentionRound) {
			if err := l.sendFor(time.Second); err != nil {
				return 0, err
			}
			size, err := treeSize(r.path("data"))
			if err != nil {
				return 0, err
			}
			largest[round] = max(largest[round], size)
		}
		r.note = fmt.Sprintf("%s files/s; the store held at most %s MiB of the %s MiB sent",
			number(float64(l.sent.Load())/time.Since(began).Seconds()), number(float64(largest[2])/miB), number(float64(l.sent.Load())*kiB/miB))
		return float64(largest[2]) / float64(largest[1]), nil
	}
}

func treeSize(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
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
}
