package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// peakMemory measures, in MiB, the most that a server with a sink inside it needs for work.
func peakMemory(work func(*run, *server) error) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(innerSink)
		if err != nil {
			return 0, err
		}
		err = errors.Join(work(r, s), r.stopAll())
		return float64(r.peak) / miB, err
	}
}

func idle(r *run, _ *server) error { return r.sleep(r.duration) }

// largeFile has one file ingested, delivered and read back, and checks both copies.
func largeFile(r *run, s *server) error {
	const name = "large.bin"
	sent, stored, delivered := sha256.New(), sha256.New(), sha256.New()
	content := io.TeeReader(io.LimitReader(randomContent(), r.largeFile), sent)
	did, err := upload(r.ctx, s.address, name, content, r.largeFile)
	if err != nil {
		return err
	}
	if err := r.await(s.delivered, 1); err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(s.deliveryDir, name))
	if err != nil {
		return err
	}
	defer file.Close()

	var group errgroup.Group
	group.Go(func() error { return get(r.ctx, s.address, "/api/v2/deltafile/"+did+"/content", stored) })
	group.Go(func() error {
		_, err := io.Copy(delivered, file)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if want := sent.Sum(nil); !bytes.Equal(stored.Sum(nil), want) || !bytes.Equal(delivered.Sum(nil), want) {
		return fmt.Errorf("sent SHA-256 %x, but read back %x and delivered %x", want, stored.Sum(nil), delivered.Sum(nil))
	}
	return nil
}

// slowSenders has 1,000 uploads under way at once. Their sizes run from 16 KiB
// to 2 MiB, to lie on both sides of whatever a server buffers.
func slowSenders(r *run, s *server) error {
	const senders, pieces = 1000, 16
	content := randomBytes(2 * miB)
	group, ctx := errgroup.WithContext(r.ctx)
	for i := range senders {
		size := len(content) >> (i % 8)
		body := &trickle{run: r, rest: content[:size], piece: size / pieces, pause: 2 * r.duration / pieces}
		group.Go(func() error {
			_, err := upload(ctx, s.address, fmt.Sprintf("slow-%d.bin", i), body, int64(size))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := r.await(s.delivered, senders); err != nil {
		return err
	}
	return checkDelivered(s.deliveryDir, senders)
}

// trickle pauses before each piece of rest, whose length is a multiple of piece.
type trickle struct {
	run   *run
	rest  []byte
	piece int
	pause time.Duration
}

func (t *trickle) Read(p []byte) (int, error) {
	if len(t.rest) == 0 {
		return 0, io.EOF
	}
	left := len(t.rest) % t.piece
	if left == 0 {
		if err := t.run.sleep(t.pause); err != nil {
			return 0, err
		}
		left = t.piece
	}
	n := copy(p, t.rest[:left])
	t.rest = t.rest[n:]
	return n, nil
}
