package timed

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestCheckpointsOfHeldTuplesWriteWhatHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tuples = 4000
		workers, j, q := mesh.WithStore(t, 3), newJob(t, 3), newQueue()
		store := workers.Meter()
		j.place = []topo.Option{workers.Option(), j.flags("-checkpoint-interval=1h")}
		topology, sent := NewGroupings(groupings{j, q.blocking}), []string(nil)
		checkpoint := func(events, seconds int) (written int64) {
			store.Written.Store(0)
			for range events {
				key := fmt.Sprint("k", len(sent))
				q.send(event(key, seconds))
				sent = append(sent, fmt.Sprintf("%s@%d", key, seconds))
			}
			pass(time.Hour)
			return store.Written.Load()
		}
		j.start(topology, topo.Parallelism("spread", 3))
		checkpoint(10, 0)
		whole := checkpoint(tuples, 4)
		checkpoint(0, 0) // moves what is too large to repeat out of the parts
		checkpoint(0, 0)
		if written := checkpoint(10, 6); written == 0 || written > whole/50 { // and the first ten leave
			t.Errorf("a few changes to %d bytes took %d", whole, written)
		}
		j.stop()

		j.start(topology, topo.Parallelism("spread", 3))
		if read := store.Read.Load(); read < whole*9/10 || read > whole*11/10 {
			t.Errorf("three workers read %d bytes of %d", read, whole)
		}
		j.wantPending("spread", (tuples+10)*(3+2), 0)
		checkpoint(10, 6)
		checkpoint(10, 6)
		j.stop()

		j.start(topology, topo.Parallelism("spread", 2))
		close(q)
		j.wantSuccess()
		for _, receiver := range []string{"all 0 ", "all 1 ", "global 0 "} {
			got := j.handled.with(receiver)
			for i := range got {
				got[i] = got[i][len(receiver):]
			}
			wantEqual(t, receiver, got, sent)
		}
		wantEqual(t, "the shuffled tuples", len(j.handled.with("shuffle")), len(sent))
	})
}
