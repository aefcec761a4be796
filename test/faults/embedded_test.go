package faults_test

import (
	"path/filepath"
	"testing"

	"github.com/deltagate/deltagate/dataplane/disk/disktest"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
	"github.com/deltagate/deltagate/test/binary"
)

func TestKillUnderLoad(t *testing.T) {
	dir, l := t.TempDir(), newLedger(t)
	for round := range 6 {
		p := binary.Serve(t, dir)
		l.load(t, func(await func(int)) {
			await(200 + 100*round)
			p.Kill()
		}, p.URL)
	}
	if len(l.inDoubt) == 0 {
		t.Fatal("no kill met a request")
	}
	p := binary.Serve(t, dir)
	l.verify(t, p.URL, filepath.Join(dir, "egress-sink"))
	if err := p.Stop(); err != nil {
		t.Errorf("a graceful stop ends with %v", err)
	}
}

// The cut hits the store and the sink at once, so a delivery that was recorded
// before the sink had synced it would be lost for good.
func TestPowerCutUnderLoad(t *testing.T) {
	for _, loss := range disktest.Losses {
		t.Run(string(loss), func(t *testing.T) {
			power, l := disktest.NewPower(t), newLedger(t)
			s := servertest.Start(t, servertest.Default(), func(o *server.Options) { o.DataDir, o.Tap = power.Dir, power.Tap() })
			var after string
			l.load(t, func(await func(int)) {
				await(200)
				after = power.Cut(loss)
			}, s.URL)
			_ = s.Stop() // it has no disk any more

			// Whatever was acknowledged after the cut would be missing here.
			s = servertest.Start(t, servertest.Default(), func(o *server.Options) { o.DataDir = after })
			l.verify(t, s.URL, filepath.Join(after, "egress-sink"))
		})
	}
}
