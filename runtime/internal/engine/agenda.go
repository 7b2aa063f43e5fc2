package engine

import (
	"cmp"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// An eventQueue is an ordered input or a timer.
type eventQueue interface {
	// next returns the time of its first event, if that is before a time.
	next(before int64) (at int64, ok bool)
	// release runs the user's code for that event, and may go on with those before the agenda's limit.
	release(*agenda)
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
	// limit is how far the queue being released may go before another has its turn.
	limit int64
	// isBusy says that there is more to do for each event than to note its time.
	isBusy bool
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
	a.isBusy = t.stage.time.emits || len(a.expiring) > 0
	for {
		first := a.pick(watermark)
		if first == nil {
			a.expire(min(watermark, c.holds.Least()))
			return true
		}
		first.release(a)
		if mailbox.IsRaised(link.SignalAbort|interludeSignals) && !a.interlude() {
			return false
		}
	}
}

// pick returns the queue that has the first event before the watermark, and sets the limit for it.
func (a *agenda) pick(watermark int64) (first eventQueue) {
	a.limit = watermark
	var firstAt int64
	for _, q := range a.queues {
		switch at, ok := q.next(a.limit); {
		case !ok:
		case first == nil:
			first, firstAt = q, at
		case at < firstAt:
			first, firstAt, a.limit = q, at, firstAt
		default:
			a.limit = at + 1 // an earlier queue wins a tie
		}
	}
	return first
}

// begin comes before the user's code for each event.
func (a *agenda) begin(at int64) {
	if a.isBusy {
		a.approach(at)
	}
	a.clock.now, a.clock.progress = at, at
}

func (a *agenda) approach(at int64) {
	if c := a.clock; at != c.progress {
		c.reach(at)
	}
	a.expire(at)
}

// expect is told of a timer that has been set.
func (a *agenda) expect(at int64) {
	a.limit = min(a.limit, at+1)
	a.clock.progress = min(a.clock.progress, at) // a continuation can be behind the agenda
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
