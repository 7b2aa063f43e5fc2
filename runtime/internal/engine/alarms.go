package engine

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

const (
	// expirySlack lets one wake-up free many keys. No user code sees them meanwhile.
	expirySlack = 100 * time.Millisecond
	// longestSleep bounds the error after a jump of the wall clock, which Go's timers ignore.
	longestSleep = time.Minute
)

// A clockTimer is a [timerQueue] of any key type.
type clockTimer interface {
	eventQueue
	handle(at int64, last bool)
}

// alarms is all that a bolt task has waiting for the wall clock. A task with nothing
// has nil, whose methods do nothing. It belongs to the chain's goroutine.
type alarms struct {
	task     *Task
	timers   []clockTimer
	expiring []expiringState
	// now is the time at which the current call of user code began.
	now int64
	// due is when the chain will be signalled, or End.
	due     int64
	timer   *time.Timer
	stopped bool
}

func (t *Task) ensureAlarms() *alarms {
	if t.alarms == nil {
		t.alarms = &alarms{task: t, now: eventtime.Nearest(time.Now()), due: eventtime.End}
	}
	return t.alarms
}

// wakeAt has ring called no later than a time.
func (a *alarms) wakeAt(at int64) {
	if at >= a.due || a.stopped {
		return
	}
	a.due = at
	signal := func() { a.task.chain.raise(signalAlarm) }
	switch wait := min(time.Until(eventtime.Time(at)), longestSleep); {
	case wait <= 0:
		signal()
	case a.timer == nil:
		a.timer = time.AfterFunc(wait, signal)
	default:
		a.timer.Reset(wait)
	}
}

// readClock comes before any user code, which is thus never shown a key that has expired.
func (a *alarms) readClock() {
	if a != nil {
		a.now = eventtime.Nearest(time.Now())
		for _, s := range a.expiring {
			s.Expire(a.now)
		}
	}
}

// withClock returns a handler that reads the clock first, if a ttl needs that.
func withClock[T any](a *alarms, handler Handler[T]) Handler[T] {
	if a == nil || len(a.expiring) == 0 {
		return handler
	}
	return func(ctx context.Context, tuple T) error {
		a.readClock()
		return handler(ctx, tuple)
	}
}

// ring fires the timers that are due, and sets the next wake-up.
func (a *alarms) ring() {
	if a == nil || a.stopped {
		return
	}
	a.readClock()
	a.fire(a.now+1, false)
	a.due = eventtime.End
	for _, q := range a.timers {
		if at, ok := q.next(eventtime.End); ok {
			a.wakeAt(at)
		}
	}
	for _, s := range a.expiring {
		if at, ok := s.NextExpiry(); ok {
			a.wakeAt(eventtime.After(at, expirySlack))
		}
	}
}

func (a *alarms) fire(before int64, last bool) (fired bool) {
	t := a.task
	for !t.life.isAborted() && (last || !t.chain.inbox.IsRaised(signalBacklog)) {
		var first clockTimer
		at := before
		for _, q := range a.timers {
			if next, ok := q.next(at); ok {
				first, at = q, next
			}
		}
		if first == nil {
			break
		}
		fired = true
		a.readClock()
		if err := Protect(func() error { first.handle(at, last); return nil }); err != nil {
			t.current.input.Fail(err)
		}
		t.work.resume()
	}
	for _, q := range a.timers {
		q.show()
	}
	return fired
}

// drain fires each pending timer once, at the end of the input.
func (a *alarms) drain() {
	if a != nil {
		for a.stop(); a.fire(eventtime.End, true); {
			a.task.work.settle()
		}
	}
}

// stop leaves the timers to a checkpoint, or to drain.
func (a *alarms) stop() {
	if a != nil {
		if a.stopped = true; a.timer != nil {
			a.timer.Stop()
		}
	}
}
