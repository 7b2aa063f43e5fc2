package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/invariants"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// What Next returns besides failures.
var (
	ErrDone = errors.New("the spout's input has ended")
	ErrIdle = errors.New("the spout has nothing to emit now")
)

var errChangeInHook = errors.New("a spout's OnCheckpoint and OnCommit hooks must neither emit nor set state")

// The pause after ErrIdle doubles between these.
const (
	shortestPause = 200 * time.Microsecond
	longestPause  = 100 * time.Millisecond
)

// effects is what one call of Next has done that a checkpoint holds.
type effects uint8

const (
	emitted effects = 1 << iota
	setState
)

// A spout is the loop of a chain whose head is a spout. It belongs to whoever holds its lock.
type spout struct {
	task *Task
	lock checkpointLock
	// hasHelper is fixed at the start. Without a helper, the spout never gives the lock up.
	hasHelper   bool
	nudgeHelper chan struct{}

	step      effects // of the current call of Next
	halfDone  bool    // a stop has interrupted the last call, so the state may not match what was emitted
	done      bool    // Next has returned ErrDone, in this run or before the checkpoint
	ended     bool    // Next is not called again
	closed    bool
	lastRound uint64

	pause          time.Duration
	pauseEnd       <-chan time.Time // while it pauses
	emittedAtPause uint64

	// For any goroutine.
	calls    link.Counter // of Next, with a helper
	wasIdle  atomic.Bool
	hasEnded atomic.Bool
}

func newSpout(t *Task) *spout {
	return &spout{task: t, lock: checkpointLock{returned: make(chan struct{}, 1)}, nudgeHelper: make(chan struct{}, 1)}
}

// run goes on answering barriers after the end of the input.
func (s *spout) run() {
	s.done = s.task.recovery.ended[s.task.id]
	if s.done || s.task.recovery.restored.Finished {
		s.end()
	}
	for {
		signals := s.task.chain.inbox.Take()
		if signals&link.SignalAbort != 0 {
			return
		}
		if signals&signalStop != 0 {
			s.end()
		}
		if signals&signalWake != 0 {
			s.pauseEnd = nil
		}
		backlog := &s.task.chain.backlog
		if signals&signalTime != 0 && !backlog.holdsSpout() { // or unread tuples could pass for an idle split
			s.task.chain.splits.tick(false)
		}
		s.answer(signals)
		switch {
		case s.closed:
			return
		case backlog.isWorkable:
			backlog.work()
		case s.ended || s.pauseEnd != nil || s.task.chain.splits.isWaiting() || backlog.holdsSpout():
			s.rest()
		default:
			s.task.failures.call("in Next", s.produce)
		}
	}
}

func (s *spout) answer(signals link.Signal) {
	if invariants.Enabled {
		invariants.Check(s.lock.isHeld(), "signals are answered under the checkpoint lock")
	}
	c := s.task.chain
	c.answer(signals)
	if signals&signalBarrier == 0 {
		return
	}
	if b := *c.rounds.latest.Load(); b.Round > s.lastRound && !c.rounds.isAbandoned(b.Round) && c.backlog.admitsBarrier() {
		if s.lastRound = b.Round; b.Has(coordinator.StopTicks) && b.Has(coordinator.Snapshot) {
			c.splits.beforeLastCheckpoint()
		}
		c.onBarrier(b)
		s.closed = b.Has(coordinator.Close)
	}
}

func (s *spout) end() {
	if !s.ended {
		s.ended, s.pauseEnd = true, nil
		if splits := s.task.chain.splits; s.done {
			splits.finish()
		} else {
			splits.stop()
		}
		s.task.chain.rounds.spoutEnded(!s.done)
		s.hasEnded.Store(true)
	}
}

func (s *spout) rest() {
	c := s.task.chain
	c.onIdle()
	c.setParked(true)
	if c.inbox.Sleep(s.pauseEnd) {
		s.pauseEnd = nil
	}
	c.setParked(false)
}

func (s *spout) produce() error {
	defer s.lock.take() // after a panic
	switch err := s.callNext(); {
	case err == nil:
	case s.task.life.isStopping():
		s.judgeLastStep(err)
		s.end()
	case errors.Is(err, ErrDone):
		s.done = true
		s.end()
	case errors.Is(err, ErrIdle):
		s.wasIdle.Store(!s.task.meter.hasSourceAt(Behind))
		s.task.chain.splits.onIdle(true)
		s.beginPause()
	default:
		return err
	}
	return nil
}

// callNext calls Next until it returns an error or the task is interrupted.
func (s *spout) callNext() error {
	next, ctx, mailbox, hasHelper := s.task.code.next, s.task.life.spoutCtx, &s.task.chain.inbox.Mailbox, s.hasHelper
	busy := false
	for !mailbox.Interrupted() {
		if hasHelper {
			s.step = 0
			s.calls.Set(s.calls.Own() + 1)
			s.lock.free()
		}
		err := next(ctx)
		if hasHelper {
			s.lock.take()
		}
		if err != nil {
			if busy {
				s.pause = 0
			}
			return err
		}
		busy = true
	}
	if busy {
		s.task.chain.splits.onIdle(false)
	}
	return nil
}

// willDo comes before each effect. If it returns false, the run has failed and
// the caller must not go on.
func (s *spout) willDo(effect effects) bool { return !s.hasHelper || s.lockFor(effect) }

func (s *spout) lockFor(effect effects) bool {
	if !s.lock.take() {
		s.task.Fail(errChangeInHook)
		return false
	}
	s.step |= effect
	return true
}

// judgeLastStep deals with an error that Next has returned during a stop. That is
// no failure, since most clients have errors of their own for a context that has
// ended. But the call may have got only part of the way.
func (s *spout) judgeLastStep(err error) {
	t := s.task
	cancelled := errors.Is(err, context.Canceled) || errors.Is(err, t.life.caller.Err())
	switch done := errors.Is(err, ErrDone); {
	case t.life.isAborted(), errors.Is(err, ErrIdle):
	case s.step == 0 || !t.Checkpointing():
		if !cancelled && !done {
			t.Logger().Warn("Next returned an error during the stop", "error", err)
		}
	case done && (s.step&setState != 0 || t.state.isEmpty()):
	case t.state.isEmpty():
		// Going back to an earlier checkpoint would lose what this spout cannot repeat.
		t.Logger().Warn("a stop interrupted Next after it had emitted", "error", err)
	case cancelled && s.step == emitted|setState:
		// A Next that loops until the stop ends like this, and gets no other checkpoint.
		t.Logger().Warn("a stop interrupted Next after it had emitted and set state; if the two do not match, the last checkpoint repeats or skips a tuple", "error", err)
	default:
		s.halfDone = true
		t.Logger().Warn("a stop interrupted Next after it had emitted or set state, so no last checkpoint is taken; the next start repeats the work since the one before", "error", err)
	}
}

func (s *spout) beginPause() {
	if total := s.task.outputs.emitted(); total != s.emittedAtPause {
		s.emittedAtPause, s.pause = total, 0
	}
	s.pause = min(max(2*s.pause, shortestPause), longestPause)
	s.pauseEnd = time.After(s.pause)
}
