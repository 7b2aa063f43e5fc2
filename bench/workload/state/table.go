package state

import (
	"context"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Table is one task's keyed state, kept in a checkpoint folder between runs.
// Each run goes on visiting the keys in turn.
type Table struct {
	Dir  string
	Keys int64
}

// Fill gives an empty folder a checkpoint that has every key.
func (t Table) Fill() error {
	_, err := t.visit(time.Hour, func(sent, _ int64) bool { return sent >= t.Keys })
	return err
}

// Restore returns the time from the start of a run to the bolt's first tuple.
func (t Table) Restore() (time.Duration, error) {
	v, err := t.visit(time.Hour, func(int64, int64) bool { return true })
	if err == nil && v.restored != t.Keys {
		err = fmt.Errorf("restored %d keys, want %d", v.restored, t.Keys)
	}
	return v.untilFirst, err
}

// Pause returns the bolt's longest gap between two tuples, over two checkpoints.
func (t Table) Pause(interval time.Duration) (time.Duration, error) {
	v, err := t.visit(interval, func(_, checkpoints int64) bool { return checkpoints >= 2 })
	return v.longestGap, err
}

// visit runs until enough holds after some tuples. It then stops the topology,
// since one that finished could not be started again.
func (t Table) visit(interval time.Duration, enough func(sent, checkpoints int64) bool) (*visitor, error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	v := &visitor{keys: t.Keys, enough: enough, stop: stop, start: time.Now()}
	if err := NewVisits(v).Run(ctx, topo.Checkpoints(t.Dir, interval), topo.DrainTimeout(10*time.Minute)); err != nil {
		return v, err
	}
	if v.held != t.Keys || v.visits != v.sent {
		return v, fmt.Errorf("got %d visits to %d keys, want %d to %d", v.visits, v.held, v.sent, t.Keys)
	}
	return v, nil
}

type visitor struct {
	keys   int64
	enough func(sent, checkpoints int64) bool
	stop   func()
	start  time.Time

	sent, visits           int64 // by all runs
	restored, held         int64 // keys, at the start and at the end
	untilFirst, longestGap time.Duration
}

func (v *visitor) NewKeys(t *KeysTask) (topo.Spout, error) {
	checkpoints := countCheckpoints(t.Task)
	return topo.SpoutFunc(func(context.Context) error {
		// Counted first, so that tuples follow the last barrier and end its gap.
		taken, sent := checkpoints.Load(), t.State.Sent.Get()
		for range tally.RunLength {
			t.Out.Key.Emit(Key{ID: sent % v.keys})
			sent++
		}
		t.State.Sent.Set(sent)
		if v.sent = sent; v.enough(sent, taken) {
			v.stop()
		}
		return nil
	}), nil
}

func (v *visitor) NewStore(t *StoreTask) (StoreBolt, error) {
	visits := t.State.Visits
	v.restored = int64(visits.Len())
	t.OnClose(func() error {
		v.held = int64(visits.Len())
		for _, n := range visits.All() {
			v.visits += *n
		}
		return nil
	})
	var last time.Duration
	return StoreFunc(func(context.Context, Key) error {
		now := time.Since(v.start)
		if last == 0 {
			v.untilFirst = now
		} else {
			v.longestGap = max(v.longestGap, now-last)
		}
		last = now
		*visits.Current()++
		return nil
	}), nil
}
