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
	pause          time.Duration
	emittedAtPause uint64
}

// runSpout returns when the whole topology is to end, or has aborted.
func (t *Task) runSpout() {
	s := &spout{Task: t}
	t.call("in Next", s.produce)
	t.x.spoutEnded()
	select {
	case <-t.x.inputEnded:
	case <-t.x.ctx.Done():
	}
}

func (s *spout) produce() error {
	ctx := s.x.spoutCtx
	for {
		err := s.callNext(ctx)
		switch {
		case err == nil, s.x.isStopping(), errors.Is(err, ErrDone):
			return nil
		case errors.Is(err, ErrIdle):
			s.rest(ctx)
		default:
			return err
		}
	}
}

// callNext calls Next until it returns an error or the task is interrupted.
func (s *spout) callNext(ctx context.Context) error {
	next, mailbox := s.next, &s.mailbox
	for calls := 0; !mailbox.interrupted(); calls++ {
		if err := next(ctx); err != nil {
			if calls > 0 {
				s.pause = 0
			}
			return err
		}
	}
	return nil
}

func (s *spout) rest(ctx context.Context) {
	if emitted := s.emitted(); emitted != s.emittedAtPause {
		s.emittedAtPause, s.pause = emitted, 0
	}
	s.pause = min(max(2*s.pause, shortestPause), longestPause)
	timer := time.NewTimer(s.pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
