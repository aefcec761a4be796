package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
	plane "github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

// BenchmarkSlowSyncs ingests and delivers on a disk whose every sync takes 5 ms, as a cloud
// volume's may. It reports how many of those a sender waits for in a row.
func BenchmarkSlowSyncs(b *testing.B) {
	const delay = 5 * time.Millisecond
	tap := &disk.Tap{Before: func(op disk.Op, _ string) error {
		if strings.HasPrefix(string(op), string(disk.OpSync)) {
			time.Sleep(delay)
		}
		return nil
	}}
	for _, load := range [][2]int{{kiB, 1}, {kiB, 16}, {kiB, 64}, {kiB, 256}, {64 * kiB, 64}, {600 * kiB, 1}, {600 * kiB, 16}} {
		b.Run(fmt.Sprintf("%dKiB/%d-connections", load[0]/kiB, load[1]), func(b *testing.B) {
			s := servertest.Start(b, servertest.Default(), func(o *plane.Options) { o.Tap = tap })
			l, err := connect(b.Context(), strings.TrimPrefix(s.URL, "http://"), files(load[0], load[1]))
			if err != nil {
				b.Fatal(err)
			}
			defer l.hangUp()
			for b.Loop() {
				if err := l.sendFor(time.Second); err != nil {
					b.Fatal(err)
				}
			}
			rate := float64(l.sent.Load()) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "files/s")
			b.ReportMetric(float64(load[1])/rate/delay.Seconds(), "syncs/request")
		})
	}
}
