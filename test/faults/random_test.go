// Package faults_test breaks a loaded data plane, and holds what is left against
// a ledger of all that it had acknowledged.
//
// A run is a series of episodes, each on a new store and with a seed of its own.
// The seed decides the kind of store, the requests and the faults. It cannot
// decide how they interleave, so a failure may take several tries to repeat.
package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltagate/deltagate/dataplane/disk"
	"github.com/deltagate/deltagate/test/binary"
	"github.com/deltagate/deltagate/test/services"
)

var (
	faultsFlag = flag.Int("faults", 0, "how many faults TestRandomFaults injects; 0 runs one episode of each kind")
	seedFlag   = flag.Uint64("seed", 0, "the seed of its first episode")
)

func TestMain(m *testing.M) {
	defer services.StopAll()
	binary.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// episodes take turns. Each deals its faults in a random order.
var episodes = []struct {
	kind   kind
	faults []fault
}{
	{simulated, append(slices.Repeat([]fault{storeCut, storeCut, sinkCut, bothCut, crash, storeSync, storeSync, sinkSync, storeFull}, 2), bothCut, sinkFull, flip, sinkLink, stall)},
	{process, []fault{kill, kill, kill, kill, kill, sinkCut, sinkFull, flip, sinkLink}},
	{shared, []fault{kill, kill, database, database, bucket, bucket, commit, commit, sinkLink, sinkCut, sinkSync, flip, stall}},
}

// tally is what a run has done.
type tally struct {
	faults                                                 map[string]int
	struck, verified, deleted, imported, replays, repeated int
}

// play strikes with the faults in turn, until limit of them have met something, and checks the rig after each.
func (r *rig) play(faults []fault, limit int, count func(fault)) error {
	for i := 0; i < len(faults) && limit > 0 && !r.t.Failed(); i++ {
		if faults[i].strike(r) {
			limit--
			count(faults[i])
		}
		if err := r.check(); err != nil {
			return fmt.Errorf("after fault %d (%s): %w", i+1, faults[i].name, err)
		}
		r.hurry()
	}
	return r.finish()
}

func TestRandomFaults(t *testing.T) {
	start, total := time.Now(), tally{faults: map[string]int{}}
	for seed, skipped := *seedFlag, 0; !t.Failed() && skipped < len(episodes); seed++ {
		if *faultsFlag > 0 && total.struck >= *faultsFlag || *faultsFlag == 0 && seed == *seedFlag+uint64(len(episodes)) {
			break
		}
		episode := episodes[seed%uint64(len(episodes))]
		skipped++
		t.Run(fmt.Sprint(seed, " ", episode.kind), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("to repeat this episode: make faults SEED=%d FAULTS=%d", seed, len(episode.faults))
				}
			})
			r, faults := newRig(t, episode.kind, seed).boot(), slices.Clone(episode.faults)
			skipped = 0
			r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
			limit := len(faults)
			if *faultsFlag > 0 {
				limit = *faultsFlag - total.struck
			}
			must(t, r.play(faults, limit, func(f fault) {
				total.faults[f.name]++
				total.struck++
			}))
			total.add(r)
		})
	}
	t.Logf("seed %d, %v: %s", *seedFlag, time.Since(start).Round(time.Second), &total)
}

func (t *tally) add(r *rig) {
	t.repeated += r.repeated
	for e := range r.ledger.entries {
		t.verified++
		if e.deleted == acknowledged {
			t.deleted++
		}
		if e.imported {
			t.imported++
		}
		if e.replay != nil {
			t.replays++
		}
	}
}

func (t *tally) String() string {
	text := fmt.Sprintf("%d faults; %d files verified (%d imported, %d replays, %d deleted); %d requests repeated",
		t.struck, t.verified, t.imported, t.replays, t.deleted, t.repeated)
	for _, name := range slices.Sorted(maps.Keys(t.faults)) {
		text += fmt.Sprintf("\n%6d  %s", t.faults[name], name)
	}
	return text
}

func TestTheSuiteCatchesARemovedSync(t *testing.T) {
	for _, removed := range []struct {
		name, within, finding string
		fault                 fault
	}{
		{"of the store's content", "/_store/content/", "its content is lost", storeCut},
		{"of the sink's journal", "/.deltagate/", "it is lost at the sink", sinkCut},
	} {
		t.Run(removed.name, func(t *testing.T) {
			r := newRig(t, simulated, 0)
			d := r.drive
			if removed.fault.name == sinkCut.name {
				d = r.sink.drive
			}
			d.drop = func(op disk.Op, path string) bool {
				return op == disk.OpSyncData && strings.Contains(path, removed.within) && !strings.Contains(path, "identity")
			}
			err := r.boot().play(slices.Repeat([]fault{removed.fault}, 20), 20, func(fault) {})
			if err == nil || !strings.Contains(err.Error(), removed.finding) {
				t.Errorf("the suite finds: %v", err)
			}
		})
	}
}
