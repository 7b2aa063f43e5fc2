package engine

import (
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// standInDelay is how long a spout has to answer a signal itself.
	standInDelay = time.Millisecond
	// holdUpWarning is how long a step may hold a checkpoint up unremarked.
	holdUpWarning = time.Second
)

// A step is one call of Next. Until it emits or sets something, the task is as it
// was before the call. So while Next blocks, a stand-in goroutine can borrow the
// task, to take a checkpoint or to continue a fused bolt's background work.
type step struct {
	state    atomic.Uint32
	inHook   atomic.Bool   // in the spout's own checkpoint or commit hook
	nudge    chan struct{} // wakes the stand-in
	returned chan struct{} // the stand-in has given the task back
}

const (
	stepOwned = iota // by the spout's goroutine
	stepUntouched
	stepBorrowed
)

var errChangeInHook = errors.New("a spout's OnCheckpoint and OnCommit hooks must neither emit nor set state")

// BeginStep is called by a spout before it changes anything that a checkpoint
// holds. Emitting and setting state call it.
func (t *Task) BeginStep() {
	if t.spout != nil && t.spout.inSteps {
		t.spout.beginStep()
	}
}

func (s *spout) beginStep() {
	if s.step.inHook.Load() && (s.step.state.Load() == stepOwned || onStandIn()) {
		s.fail("", errChangeInHook)
		return
	}
	s.own()
}

// own takes the task for the spout's goroutine.
func (s *spout) own() {
	for s.step.state.Load() != stepOwned && !s.step.state.CompareAndSwap(stepUntouched, stepOwned) {
		<-s.step.returned
	}
}

// onStandIn tells a hook, which would wait for itself, from a Next that only has
// to wait for the hook. Nothing but the stack distinguishes them.
func onStandIn() bool {
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if strings.HasSuffix(frame.Function, "engine.(*spout).standIn") {
			return true
		}
		if !more {
			return false
		}
	}
}

// standIn answers the signals that a blocked Next leaves waiting.
func (s *spout) standIn() {
	const answered = signalWave | signalCommit | signalResume
	for warned := false; ; {
		select {
		case <-s.step.nudge:
		case <-s.ctx.Done():
			return
		}
		start := time.Now()
		for pause := standInDelay; sleep(s.ctx, pause) && s.mailbox.raised(answered); pause = min(max(2*pause, standInDelay), longestPause) {
			if s.step.state.CompareAndSwap(stepUntouched, stepBorrowed) {
				s.borrow(answered)
				pause = 0
			} else if !warned && s.mailbox.raised(signalWave) && time.Since(start) > holdUpWarning && !s.isHeldBack() {
				warned = true
				s.Logger().Warn("a spout holds up checkpoints: a fused bolt is slow, or Next blocks after it has emitted or set state, when it should return first")
			}
		}
	}
}

func (s *spout) borrow(signals signal) {
	defer func() {
		s.step.state.Store(stepUntouched)
		offer(s.step.returned, struct{}{})
	}()
	s.guardGoexit("", func() { s.answer(s.mailbox.lower(signals)) })
}

// isHeldBack reports whether the spout is waiting for a full receiver, which is
// not its fault.
func (s *spout) isHeldBack() bool {
	for _, member := range s.family {
		for _, p := range member.ports {
			if p.waiting.Load() {
				return true
			}
		}
	}
	return false
}
