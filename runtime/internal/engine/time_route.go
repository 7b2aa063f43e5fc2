package engine

import (
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A flat tuple's whole way through a route takes only a few times as long as one more
// call. So these routes do the usual cases of Emitter.timed themselves, and are the
// flat route from there on. Every other case goes to the general one.

// flatTime is what those routes read, by value in their edge.
type flatTime[T any] struct {
	field   eventtime.Field[T]
	clock   *taskTime
	sent    *link.WatermarkSlot
	source  *sourceTime
	general route[T]
	// open has the times that a source's route may judge by itself. It is empty from
	// a change of the splits until a general Emit has told the receivers of that.
	open eventtime.Bound
}

// quicken returns a route that does the same as general, which is from timed.
func (e *Emitter[T]) quicken(general route[T]) route[T] {
	c := e.task.time
	if len(e.edges) != 1 || !e.edges[0].isFlat() || e.tap != nil {
		return general
	}
	edge := e.edges[0]
	edge.time = flatTime[T]{field: eventtime.FieldOf(e.stream.Time), clock: c, sent: &c.sent, source: c.source, general: general}
	switch {
	case c.source == nil && e.task.stage.sender == nil:
		return edge.flatOfBolt()
	case c.source != nil && len(c.fused) == 0 && !e.task.stage.time.hasRival && c.lag <= eventtime.SafeSpan:
		c.source.open = append(c.source.open, &edge.time.open)
		return edge.flatOfSource()
	}
	return general
}

// flatOfBolt knows a tuple that has the very time of the one being handled.
//
//go:noinline
func (e *edge[T]) flatOfBolt() route[T] {
	return func(t T) []TaskID {
		own := t // leaves t in its registers
		if now := e.time.clock.tuple; now == nil || *now != *e.time.field.In(&own) {
			return e.time.general(t)
		}
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		i := e.fixed
		if e.hash != nil {
			return e.hashAndPush(t)
		} else if e.shuffled != nil {
			var ok bool
			if i, ok = e.shuffled.pick(); !ok {
				return e.pushInNewRun(t)
			}
		}
		out := &e.outlets[i]
		if !out.Put(t) {
			return e.push(t, i)
		}
		if out.IsAsked() {
			return e.announce(i)
		}
		return e.sentTo(i)
	}
}

// flatOfSource knows an on-time tuple of the same split as the last.
//
//go:noinline
func (e *edge[T]) flatOfSource() route[T] {
	return func(t T) []TaskID {
		own, s := t, e.time.source
		at, ok := e.time.open.Of(e.time.field.In(&own))
		if !ok || isMark(&e.guard) {
			return e.judgeAndEmit(t)
		}
		if s.newest.Raise(at) {
			if e.time.sent.Trail(&s.newest, s.Lag, &s.others) {
				return e.answerAndEmit(t)
			}
		} else if at < s.newest.Own()-int64(s.Lag) {
			return e.judgeAndEmit(t)
		}
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		i := e.fixed
		if e.hash != nil {
			return e.hashAndPush(t)
		} else if e.shuffled != nil {
			var ok bool
			if i, ok = e.shuffled.pick(); !ok {
				return e.pushInNewRun(t)
			}
		}
		out := &e.outlets[i]
		if !out.Put(t) {
			return e.push(t, i)
		}
		if out.IsAsked() {
			return e.announce(i)
		}
		return e.sentTo(i)
	}
}

func (e *edge[T]) judgeAndEmit(t T) []TaskID {
	ids, s := e.time.general(t), e.time.source
	// A late tuple has told the receivers nothing of its split. And the route knows no
	// watermark but the one that follows from the split's newest time.
	if watermark := eventtime.Before(s.newest.Own(), s.Lag); ids != nil && s.least <= watermark && e.time.sent.Own() <= min(watermark, s.others.Own()) {
		e.time.open = eventtime.BoundBefore(s.high)
	}
	return ids
}

func (e *edge[T]) hashAndPush(t T) []TaskID {
	i := TaskIndex(e.hash(t), len(e.outlets))
	out := &e.outlets[i]
	if !out.Put(t) {
		return e.push(t, i)
	}
	out.Announce()
	return e.sentTo(i)
}

func (e *edge[T]) answerAndEmit(t T) []TaskID {
	e.time.sent.Answer()
	return e.from.deliver(t)
}
