package engine

import (
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// A flat tuple's whole way through a route takes only a few times as long as one more
// call. So these routes do the usual cases of Emitter.timed themselves, and are the
// flat route from there on. Every other case goes to the general one.
//
// While a batch's memory comes from another core, a sender's speed goes by how many
// stores it makes. So they read the time from the tuple's draft in the batch, and not
// from a copy on the stack. Check a change for spilled registers, which cost as much.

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
	if len(e.edges) == 1 && e.edges[0].combiner != nil {
		return e.edges[0].combiner.quicken(general)
	}
	if len(e.edges) != 1 || !e.edges[0].isFlat() || e.tap != nil || e.stream.TimeOf != nil {
		return general
	}
	edge := e.edges[0]
	edge.time = flatTime[T]{field: e.stream.field(), clock: c, sent: &c.sent, source: c.source, general: general}
	switch {
	case c.source == nil && e.task.stage.sender == nil && slices.ContainsFunc(e.task.stage.Inputs, isHandledOnArrival):
		return edge.keyed(edge.flatOfBolt())
	case c.source != nil && len(c.fused)+len(c.combiners) == 0 && !e.task.stage.time.hasRival && c.lag <= eventtime.SafeSpan:
		c.source.open = append(c.source.open, &edge.time.open)
		return edge.keyed(edge.flatOfSource())
	}
	return general
}

// isHandledOnArrival reports whether an input has tuples whose time flatOfBolt can compare with.
func isHandledOnArrival(in Input) bool { return in.isTimed() && !in.isOrdered() }

// keyed picks the receiver by its hash beforehand, so that the route itself makes no call.
//
//go:noinline
func (e *edge[T]) keyed(flat route[T]) route[T] {
	if e.hash == nil {
		return flat
	}
	return func(t T) []TaskID {
		if !e.guard.claim() {
			return e.guard.misuse()
		}
		e.hashed = TaskIndex(e.hash(t), len(e.outlets))
		e.guard.leave()
		return flat(t)
	}
}

// flatOfBolt knows a tuple that has the very time of the one being handled.
//
//go:noinline
func (e *edge[T]) flatOfBolt() route[T] {
	return func(t T) []TaskID {
		if e.time.clock.tuple == nil || !e.guard.claim() {
			return e.time.general(t)
		}
		i := e.hashed
		if e.hash == nil {
			var ok bool
			if i, ok = e.shuffled.peek(); !ok {
				e.guard.leave()
				return e.time.general(t)
			}
		}
		out := &e.outlets[i]
		draft, number, ok := out.Draft(t)
		if !ok {
			e.guard.leave()
			return e.time.general(t)
		}
		if *e.time.clock.tuple != *e.time.field.In(draft) {
			e.guard.leave()
			return e.time.general(*draft)
		}
		e.guard.countTuple()
		e.shuffled.skip()
		if out.PublishDraft(number); out.IsAsked() {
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
		if isMark(&e.guard) || !e.guard.claim() {
			return e.judgeAndEmit(t)
		}
		i := e.hashed
		if e.hash == nil {
			var ok bool
			if i, ok = e.shuffled.peek(); !ok {
				e.guard.leave()
				return e.judgeAndEmit(t)
			}
		}
		out := &e.outlets[i]
		draft, number, ok := out.Draft(t)
		if !ok {
			e.guard.leave()
			return e.judgeAndEmit(t)
		}
		s := e.time.source
		at, ok := e.time.open.Of(e.time.field.In(draft))
		if !ok {
			e.guard.leave()
			return e.judgeAndEmit(*draft)
		}
		if s.newest.Raise(at) {
			if e.time.sent.Trail(&s.newest, s.Lag, &s.others) {
				e.guard.leave()
				return e.answerAndEmit(*draft)
			}
		} else if at < s.newest.Own()-int64(s.Lag) {
			e.guard.leave()
			return e.judgeAndEmit(*draft)
		}
		e.guard.countTuple()
		e.shuffled.skip()
		if out.PublishDraft(number); out.IsAsked() {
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

func (e *edge[T]) answerAndEmit(t T) []TaskID {
	e.time.sent.Answer()
	return e.from.deliver(t)
}
