package engine

import (
	"context"
	"time"
)

// A bolt is the loop of a bolt task that has its own goroutine.
type bolt struct {
	*Task
	ticker *time.Timer // nil when there are no more ticks
	closed bool

	// The links that have brought the mark of the latest wave are held, so that
	// no later tuple is handled before the task has acted on it.
	aligning mark
	held     []*cursor
}

// runBolt returns when the task has closed, or the run has aborted.
func (t *Task) runBolt() {
	b := &bolt{Task: t}
	t.inbox.onMark, t.inbox.onIdle = b.onMark, b.onIdle
	defer t.inbox.stop()
	if t.stage.Every > 0 && !t.x.alreadyFinished {
		b.ticker = time.AfterFunc(b.untilTick(), func() { t.mailbox.raise(signalTick) })
		defer b.stopTicks()
	}
	for !b.closed {
		signals := t.inbox.step()
		if signals&signalAbort != 0 {
			return
		}
		if signals&signalResume != 0 {
			b.resumeFamily()
		}
		if signals&signalCommit != 0 {
			b.commitFamily()
		}
		if signals&signalAbandon != 0 && b.x.isAbandoned(b.aligning) {
			b.release()
		}
		if signals&signalTick != 0 && b.ticker != nil {
			b.onTick()
		}
	}
}

func (b *bolt) onMark(c *cursor, m mark) {
	if m.Wave < b.aligning.Wave || b.x.isAbandoned(m) {
		c.port.notify()
		return
	}
	if m.Wave > b.aligning.Wave {
		b.release()
		b.aligning = m
	}
	c.closed, b.held = true, append(b.held, c)
	if len(b.held) < len(b.inbox.links) {
		return
	}
	if m.has(doStopTicks) {
		b.stopTicks()
	}
	b.source, b.input = 0, nil
	b.pass(m)
	b.closed = m.has(doClose)
	b.release()
}

func (b *bolt) release() {
	for _, c := range b.held {
		c.closed = false
		c.port.notify()
	}
	b.held = b.held[:0]
}

func (b *bolt) onIdle() {
	for _, member := range b.family {
		for _, hook := range member.idleHooks {
			member.callHook("while idle", hook)
		}
	}
}

func (b *bolt) stopTicks() {
	if b.ticker != nil {
		b.ticker.Stop()
		b.ticker = nil
	}
}

func (b *bolt) onTick() {
	b.callTick(time.Now())
	b.ticker.Reset(b.untilTick())
}

func (t *Task) callTick(now time.Time) {
	t.source, t.input = 0, nil
	t.call("in Tick", func() error { return t.tick(t.ctx, now) })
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

func (s *subscriber[T]) Consume(tuples []T, sender TaskID) (n int) {
	defer s.failOnPanic()
	t, handler := s.task, s.handler
	ctx := t.ctx
	t.source, t.input = sender, &s.site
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
