package engine

import (
	"context"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/invariants"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

const watermarkInvariant = "no tuple is behind its link's watermark"

// A linkClock takes the watermarks of one timed link.
type linkClock struct {
	clock     *taskTime
	index     int // among the task's timed links
	watermark int64
}

func (c *taskTime) newLinkClock() linkClock {
	c.linkCount++
	return linkClock{clock: c, index: c.linkCount - 1, watermark: eventtime.Beginning}
}

func (l *linkClock) OnWatermark(at, greatest int64) {
	c := l.clock
	if l.watermark = at; at == eventtime.End {
		c.greatest = max(c.greatest, greatest)
	}
	c.advance(c.links.Set(l.index, at))
}

// A timedLink is the consumer of one link of a timed input. It belongs to the chain's goroutine.
type timedLink[T any] struct {
	*subscriber[T]
	linkClock
	// origin ends with sender, which is how a held tuple remembers that.
	origin, sender string
}

// newLink returns the receiving code for one more link. The listener is nil unless that is timed.
func (s *subscriber[T]) newLink(from *stage) (link.Consumer[T], link.TimeListener) {
	if s.time == nil {
		return s.queue.before(s), nil
	}
	l := s.newTimedLink(from)
	l.linkClock = s.task.time.newLinkClock()
	return s.queue.before(l), l
}

func (s *subscriber[T]) newTimedLink(from *stage) *timedLink[T] {
	sender := "\x00" + from.Name
	return &timedLink[T]{subscriber: s, linkClock: linkClock{watermark: eventtime.Beginning}, origin: sender, sender: sender}
}

func (l *timedLink[T]) OnOrigin(origin string) { l.origin = origin + l.sender }

// Consume is that of a subscriber, with the event time set or the tuples held.
func (l *timedLink[T]) Consume(tuples []T, from link.SenderID) int {
	t, c, field := l.task, l.task.time, *l.time
	if invariants.Enabled {
		for _, tuple := range tuples {
			invariants.Check(field.At(&tuple) >= max(l.watermark, c.watermark.Own()), watermarkInvariant)
		}
	}
	if l.ordered != nil {
		l.ordered.add(tuples, l.origin)
		return len(tuples)
	}
	defer l.errs.failOnPanic()
	if l.operator != nil {
		l.operator(tuples, l.origin)
		return len(tuples)
	}
	defer c.leave()
	handler, ctx, mailbox := l.handler, t.ctx, &t.chain.inbox.Mailbox
	t.current.source, t.current.input = TaskID(from), l.errs
	for i := range tuples {
		if field.IsDerived() {
			c.now = field.Derive(tuples[i])
		} else {
			c.tuple = field.In(&tuples[i])
		}
		if err := handler(ctx, tuples[i]); err != nil {
			l.errs.Fail(err)
		}
		if mailbox.Interrupted() {
			return i + 1
		}
	}
	return len(tuples)
}

// fusedHandler returns what the sender of a fused bolt calls.
//
//go:noinline
func (s *subscriber[T]) fusedHandler(sender *Task) Handler[T] {
	if s.time == nil {
		return s.handler
	}
	c, from, field, handler := s.task.time, sender.time, *s.time, s.handler
	one, turns := make([]T, 1), new(turnMaker)
	_, reordered := sender.stage.splitSource()
	startsTurns := s.task.Checkpointing() && !reordered
	return func(ctx context.Context, tuple T) error {
		if invariants.Enabled {
			invariants.Check(field.At(&tuple) >= c.watermark.Own(), watermarkInvariant)
		}
		if s.ordered != nil {
			origin := from.origin
			if one[0] = tuple; startsTurns {
				origin = turns.with(origin, s.task.recovery.epoch)
			}
			s.ordered.add(one, origin)
			return nil
		}
		if c.origin = from.origin; field.IsDerived() {
			c.now = field.Derive(tuple)
		} else {
			c.now = field.In(&tuple).UnixNano()
		}
		err := handler(ctx, tuple)
		c.now = eventtime.Beginning
		return err
	}
}
