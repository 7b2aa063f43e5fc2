package engine

import (
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/invariants"
)

// hookPatience is how long a foreign goroutine waits for a hook, before it is
// taken for one that the hook has started and waits for.
const hookPatience = 5 * time.Second

// A checkpointLock says who may touch a spout's chain: its own goroutine or its
// checkpoint helper. It is a Flink source's checkpoint lock, except that user
// code never sees it.
//
// A call of Next is one step, and a checkpoint holds all of a step or none of it.
// Next may block for ever, yet checkpoints must go on. Both are possible because,
// until Next emits or sets something, the chain is as it was before the call.
//
// Invariants:
//
//  1. Only the spout frees the lock, only while it holds it, and only just before
//     it calls Next.
//  2. Next takes the lock before its first effect, and the spout takes it when Next
//     returns. From then on the spout holds it until it calls Next again.
//  3. The helper takes the lock only when it is free, never waits for it, and
//     gives it back free.
//  4. Barriers, commits and continuations are run only by the lock's holder.
//  5. Nobody waits for the lock for ever, unless a hook blocks for ever by itself.
//
// By 1 and 2 the lock is free only while the current step has had no effect. By 3
// and 4 a barrier is therefore placed between two steps. Every change of holder is
// an atomic operation on state, so each holder sees all that the one before wrote.
//
// For 5, the helper leaves a token in returned each time that it gives the lock
// back, so no wake-up is lost. That leaves the holder waiting for itself, which is
// a hook that emits or sets state. take refuses a caller that can only be such a
// hook: anyone while the spout is in a hook, since Next is not running then; the
// helper's own goroutine; and, after hookPatience, a goroutine that user code started.
type checkpointLock struct {
	state    atomic.Uint32
	returned chan struct{}
}

const (
	heldBySpout = iota
	heldByHelper
	heldByNobody
	// inHook is added to a holder during the spout's OnCheckpoint and OnCommit.
	inHook = 4
)

func (l *checkpointLock) isHeld() bool { return l.state.Load() != heldByNobody }

func (l *checkpointLock) free() {
	if invariants.Enabled {
		invariants.Check(l.state.Load() == heldBySpout, "the spout holds its checkpoint lock between steps")
	}
	l.state.Store(heldByNobody)
}

// take is for the spout. It returns false, without the lock, if the caller is a hook.
func (l *checkpointLock) take() bool { return l.state.Load() == heldBySpout || l.takeOver() }

func (l *checkpointLock) takeOver() bool {
	if l.state.CompareAndSwap(heldByNobody, heldBySpout) {
		return true
	}
	for caller := currentRole(); ; {
		switch state := l.state.Load(); {
		case state == heldBySpout:
			offer(l.returned, struct{}{}) // Next may have several goroutines waiting
			return true
		case state == heldByNobody:
			l.state.CompareAndSwap(heldByNobody, heldBySpout)
		case state == heldBySpout|inHook || caller == roleHelper:
			return false
		case !l.awaitReturn(caller) && l.state.Load()&inHook != 0:
			return false
		}
	}
}

// awaitReturn returns false if a foreign caller runs out of patience.
func (l *checkpointLock) awaitReturn(caller role) bool {
	var patience <-chan time.Time
	if caller == roleForeign {
		patience = time.After(hookPatience)
	}
	select {
	case <-l.returned:
		return true
	case <-patience:
		return false
	}
}

// borrow is for the helper. It calls f under the lock, if that is free.
func (l *checkpointLock) borrow(f func()) bool {
	if !l.state.CompareAndSwap(heldByNobody, heldByHelper) {
		return false
	}
	defer func() {
		holder := l.state.Swap(heldByNobody)
		offer(l.returned, struct{}{})
		if invariants.Enabled {
			invariants.Check(holder == heldByHelper, "nobody takes the checkpoint lock from the helper")
		}
	}()
	f()
	return true
}

func (l *checkpointLock) enterHook() {
	holder := l.state.Or(inHook)
	if invariants.Enabled {
		invariants.Check(holder == heldBySpout || holder == heldByHelper, "a spout's hooks run under its checkpoint lock")
	}
}

func (l *checkpointLock) leaveHook() { l.state.And(^uint32(inHook)) }
