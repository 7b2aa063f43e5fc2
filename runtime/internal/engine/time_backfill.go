package engine

import (
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A backfillPace keeps a spout task from running far ahead of those that it meets
// downstream, where its tuples would only pile up until the others had caught up.
//
// No set of tasks waits for ever. A task waits only while its own rank is above the
// least rank that it meets, so the task of the least rank of all never does. And a
// task has a rank only while it has tuples to read, or is on its way to being idle.
type backfillPace struct {
	// waiting is set by the spout, and cleared by the timekeeper.
	waiting atomic.Bool

	// Under the set's mutex.
	trail eventtime.Trail
	// least is the least rank that the task meets, as the timekeeper last saw it.
	least int64
	// shared says that the task meets others, and that a timekeeper runs.
	shared bool
	// refused says that a connector was told to leave a split alone.
	refused bool
}

// rank is the least watermark of the task's splits that is worth waiting for.
func (set *SplitSet) rank() int64 {
	rank := eventtime.End
	for _, s := range set.sources {
		rank = min(rank, s.splits.Rank(s.Idle > 0))
	}
	return rank
}

// isMark reports whether the next tuple to pass a guard is one at which its source sets a mark.
func isMark(g *emitGuard) bool { return (g.count.Own()+1)%eventtime.MarkTuples == 0 }

// mark comes every so many tuples. It has the spout wait after this step, if that is far ahead.
func (set *SplitSet) mark() {
	pace, overdue := &set.pace, set.isWaiting()
	set.locked(func() {
		if set.current != nil {
			pace.trail.Mark(set.current.watermark())
		}
		if pace.shared && min(pace.trail.Far(), set.rank()) > pace.least {
			pace.waiting.Store(true)
		}
	})
	set.keeper().nudgeIfWatched(set)
	mailbox := &set.spout.task.chain.inbox.Mailbox
	// A Next that does not return waits here, though never while that would hold up anything.
	for overdue && set.isWaiting() && !mailbox.IsRaised(link.SignalAbort|signalStop|signalBarrier|signalCommit|signalResume) {
		mailbox.Sleep(nil)
	}
	if set.isWaiting() {
		mailbox.Raise(signalAhead)
	}
}

func (set *SplitSet) isWaiting() bool { return set != nil && set.pace.waiting.Load() }

// pass takes the least rank that the task meets, under the mutex.
func (set *SplitSet) pass(least int64) {
	pace := &set.pace
	if pace.least = least; pace.waiting.Load() && min(pace.trail.Near(), set.rank()) <= least {
		pace.waiting.Store(false)
		set.spout.task.Wake()
	}
}

// IsFarAhead reports whether s should wait for another split of its own task.
func (s *Split) IsFarAhead() (is bool) {
	set := s.set
	set.locked(func() {
		is = min(set.pace.trail.Far(), s.watermark()) > set.rank()
		set.pace.refused = set.pace.refused || is
	})
	return is
}

// takeRefusal reports whether a connector has left a split alone that it may read now.
func (set *SplitSet) takeRefusal() bool {
	free := set.pace.refused && set.pace.trail.Far() <= set.rank()
	set.pace.refused = set.pace.refused && !free
	return free
}
