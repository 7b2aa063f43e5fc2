package engine

import (
	"cmp"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// An eventQueue is an ordered input or a timer.
type eventQueue interface {
	// next returns the time of its first event, if that is before a time.
	next(before int64) (at int64, ok bool)
	// handle runs the user's code for that event. last says that a timer is not to fire for its key again.
	handle(at int64, last bool)
	// show publishes its length.
	show()
}

// An expiringState is keyed state with a ttl.
type expiringState interface {
	Expire(now int64)
	NextExpiry() (at int64, ok bool)
}

// An agenda is all that waits for a bolt task's watermark. It belongs to the chain's goroutine.
type agenda struct {
	clock *taskTime
	// queues are in the order of ties: ordered inputs, and then timers.
	queues   []eventQueue
	expiring []expiringState
	running  bool
}

func (c *taskTime) ensureAgenda() *agenda {
	if c.agenda == nil {
		c.agenda = &agenda{clock: c}
	}
	return c.agenda
}

// run handles, in the order of their times, the events that the watermark has passed.
// It returns false if it has not got through them, as when it is running already.
func (a *agenda) run() (done bool) {
	if a.running {
		return false
	}
	c, t := a.clock, a.clock.task
	a.running = true
	defer func() {
		if value := recover(); value != nil {
			t.state.leaveKey()
			cmp.Or(t.current.input, t.failures.at("")).FailWithPanic(value)
		}
		a.running = false
		c.leave()
		for _, q := range a.queues {
			q.show()
		}
	}()
	watermark, mailbox := c.watermark.Own(), &t.chain.inbox.Mailbox
	for {
		var first eventQueue
		at := watermark
		for _, q := range a.queues {
			if next, ok := q.next(at); ok {
				first, at = q, next
			}
		}
		if first == nil {
			a.expire(min(watermark, c.holds.Least()))
			return true
		}
		if at != c.progress && t.stage.time.emits {
			c.reach(at)
		}
		a.expire(at)
		c.now, c.progress = at, at
		first.handle(at, watermark == eventtime.End && at > c.greatest)
		if mailbox.IsRaised(link.SignalAbort|interludeSignals) && !a.interlude() {
			return false
		}
	}
}

func (a *agenda) expire(now int64) {
	for _, s := range a.expiring {
		s.Expire(now)
	}
}

// interlude answers signals between two events, so that a long run of them does not
// starve ticks and continuations. A fused bolt is inside its sender's code, and cannot.
func (a *agenda) interlude() (goOn bool) {
	t := a.clock.task
	if b := t.chain.bolt; b != nil && t == t.chain.head() && !t.life.isAborted() {
		a.clock.leave()
		for _, q := range a.queues {
			q.show()
		}
		b.answer(t.chain.inbox.Lower(interludeSignals))
	}
	return !t.life.isAborted()
}
