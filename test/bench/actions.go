package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deltagate/deltagate/api"
	apiclient "github.com/deltagate/deltagate/api/client"
)

// bulkActions has each action go through that many files, and measures the
// longest that a sender waits meanwhile, in milliseconds.
func bulkActions(records int) measure {
	return func(r *run) (float64, error) {
		s, err := r.serve(missingSink)
		if err != nil {
			return 0, err
		}
		store, err := s.fill(records)
		if err = errors.Join(err, r.settle()); err != nil {
			return 0, err
		}
		all := api.ActionRequest{Filter: api.Filter{CreatedBefore: time.Now()}}

		var longest time.Duration
		var sending errgroup.Group
		ctx, stop := context.WithCancel(r.ctx)
		sending.Go(func() error {
			for ctx.Err() == nil {
				began := time.Now()
				if _, err := upload(r.ctx, s.address, "meanwhile.bin", strings.NewReader("x"), 1); err != nil {
					return err
				}
				longest = max(longest, time.Since(began))
				time.Sleep(10 * time.Millisecond)
			}
			return nil
		})
		var took []string
		err = s.withClient(func(c *apiclient.Client) error {
			for _, action := range []apiclient.Action{apiclient.Resume, apiclient.Cancel, apiclient.Replay, apiclient.Delete} {
				began := time.Now()
				result, err := c.Act(r.ctx, action, all)
				if err != nil {
					return err
				}
				if result.Count != store.count {
					return fmt.Errorf("%s counts %d of %d files", action, result.Count, store.count)
				}
				took = append(took, fmt.Sprintf("%s %s s", action, number(time.Since(began).Seconds())))
			}
			return nil
		})
		stop()
		err = errors.Join(err, sending.Wait())
		r.note = strings.Join(took, ", ")
		return longest.Seconds() * 1e3, err
	}
}
