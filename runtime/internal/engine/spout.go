package engine

import (
	"context"
	"errors"
	"time"
)

// What Next returns besides failures.
var (
	ErrDone = errors.New("the spout's input has ended")
	ErrIdle = errors.New("the spout has nothing to emit now")
)

// The pause after ErrIdle doubles between these.
const (
	shortestPause = 200 * time.Microsecond
	longestPause  = 100 * time.Millisecond
)

// A spout is the loop of a spout task.
type spout struct {
	*Task
	step    step
	inSteps bool // it needs a stand-in

	done     bool // Next has returned ErrDone, in this run or before the checkpoint
	ended    bool // Next is not called again
	closed   bool
	lastWave uint64

	pause          time.Duration
	pauseEnd       <-chan time.Time // while it pauses
	emittedAtPause uint64
}

func newSpout(t *Task) *spout {
	return &spout{Task: t, step: step{nudge: make(chan struct{}, 1), returned: make(chan struct{}, 1)}}
}

// run returns when the task has closed, or the run has aborted. After the end
// of its input it goes on answering waves.
func (s *spout) run() {
	if s.done || s.x.alreadyFinished {
		s.end()
	}
	for {
		signals := s.mailbox.take()
		if signals&signalAbort != 0 {
			return
		}
		if signals&signalStop != 0 {
			s.end()
		}
		s.answer(signals)
		switch {
		case s.closed:
			return
		case s.ended || s.pauseEnd != nil:
			s.rest()
		default:
			s.call("in Next", s.produce)
		}
	}
}

func (s *spout) answer(signals signal) {
	if signals&signalResume != 0 {
		s.resumeFamily()
	}
	if signals&signalCommit != 0 {
		s.commitFamily()
	}
	if signals&signalWave == 0 {
		return
	}
	if m := *s.x.wave.Load(); m.Wave > s.lastWave && !s.x.isAbandoned(m) {
		s.lastWave = m.Wave
		s.pass(m)
		s.closed = m.has(doClose)
	}
}

func (s *spout) end() {
	if !s.ended {
		s.ended, s.pauseEnd = true, nil
		s.x.spoutEnded(!s.done)
	}
}

func (s *spout) rest() {
	select {
	case c := <-s.mailbox.ready:
		s.mailbox.received(c)
	case <-s.pauseEnd:
		s.pauseEnd = nil
	}
}

func (s *spout) produce() error {
	defer s.own()
	switch err := s.callNext(); {
	case err == nil:
	case s.x.isStopping():
		s.end()
	case errors.Is(err, ErrDone):
		s.done = true
		s.end()
	case errors.Is(err, ErrIdle):
		s.beginPause()
	default:
		return err
	}
	return nil
}

// callNext calls Next until it returns an error or the task is interrupted.
func (s *spout) callNext() error {
	next, ctx, mailbox, inSteps := s.next, s.x.spoutCtx, &s.mailbox, s.inSteps
	for calls := 0; !mailbox.interrupted(); calls++ {
		if inSteps {
			s.step.state.Store(stepUntouched)
		}
		err := next(ctx)
		if inSteps {
			if err != nil && s.step.state.Load() == stepOwned && errors.Is(err, context.Canceled) && s.Checkpointing() && s.x.isStopping() && !s.x.isAborted() {
				s.Logger().Warn("a stop interrupted Next after it had emitted or set state; if it had not done both, the last checkpoint repeats or skips a tuple")
			}
			s.own()
		}
		if err != nil {
			if calls > 0 {
				s.pause = 0
			}
			return err
		}
	}
	return nil
}

func (s *spout) beginPause() {
	if emitted := s.emitted(); emitted != s.emittedAtPause {
		s.emittedAtPause, s.pause = emitted, 0
	}
	s.pause = min(max(2*s.pause, shortestPause), longestPause)
	s.pauseEnd = time.After(s.pause)
}

func (x *execution) spoutEnded(stopped bool) {
	if stopped {
		x.stoppedEarly.Store(true)
	}
	if x.runningSpouts.Add(-1) == 0 {
		x.report(report{Kind: reportInputEnded, Stopped: x.stoppedEarly.Load()})
	}
}
