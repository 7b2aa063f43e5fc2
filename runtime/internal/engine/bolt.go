package engine

import (
	"context"
	"time"
)

// A bolt is the loop of a bolt task that has its own goroutine.
type bolt struct {
	*Task
	openLinks int
	ticker    *time.Timer
}

// runBolt returns when every link has ended, or the run has aborted.
func (t *Task) runBolt() {
	b := &bolt{Task: t, openLinks: len(t.inbox.links)}
	t.inbox.onMark = b.onMark
	defer t.inbox.stop()
	if t.stage.Every > 0 {
		b.ticker = time.AfterFunc(b.untilTick(), func() { t.mailbox.raise(signalTick) })
		defer b.ticker.Stop()
	}
	for b.openLinks > 0 {
		signals := t.inbox.step()
		if signals&signalAbort != 0 {
			return
		}
		if signals&signalTick != 0 {
			b.onTick()
		}
	}
}

func (b *bolt) onMark(c *cursor, m mark) {
	if m.end {
		c.closed = true
		b.openLinks--
	}
}

func (b *bolt) onTick() {
	b.source = 0
	b.call("in Tick", func() error { return b.tick(b.ctx, time.Now()) })
	b.ticker.Reset(b.untilTick())
}

// untilTick keeps ticks on multiples of the period, so that they do not drift.
func (b *bolt) untilTick() time.Duration {
	return b.stage.Every - time.Since(b.x.started)%b.stage.Every
}

// A Handler is the user's code for one subscription.
type Handler[T any] = func(context.Context, T) error

// A handlerSlot is a [*subscriber] of any tuple type.
type handlerSlot interface{ isSubscriber() }

// A subscriber is one subscription of one task.
type subscriber[T any] struct {
	site
	handler Handler[T]
}

func (*subscriber[T]) isSubscriber() {}

// SetHandler gives a bolt task the code for one of its inputs.
func SetHandler[T any](t *Task, input int, handler Handler[T]) {
	t.handlers[input].(*subscriber[T]).handler = handler
}

func (s *subscriber[T]) consume(tuples []T, sender TaskID) (n int) {
	defer s.failOnPanic()
	t, handler := s.task, s.handler
	ctx := t.ctx
	t.source = sender
	for i := range tuples {
		if err := handler(ctx, tuples[i]); err != nil {
			s.fail(err)
		}
		if t.mailbox.interrupted() {
			return i + 1
		}
	}
	return len(tuples)
}
