package engine

import "github.com/topoc-dev/topoc/runtime/internal/eventtime"

// A flat tuple's whole way through a route takes only a few times as long as one more
// call. So these routes do the usual cases of Emitter.timed themselves, and are the
// flat route from there on. Every other case goes to the general one.

// flatTime is what those routes read, by value in their edge.
type flatTime[T any] struct {
	field   eventtime.Field[T]
	clock   *taskTime
	source  *sourceTime
	general route[T]
	// entered is the source's count of splits entered, as of the edge's last general Emit.
	entered uint64
}

// quicken returns a route that does the same as general, which is from timed.
func (e *Emitter[T]) quicken(general route[T]) route[T] {
	c := e.task.time
	if len(e.edges) != 1 || !e.edges[0].isFlat() || e.tap != nil {
		return general
	}
	edge := e.edges[0]
	edge.time = flatTime[T]{field: eventtime.FieldOf(e.stream.Time), clock: c, source: c.source, general: general}
	switch {
	case c.source == nil && e.task.stage.sender == nil:
		return edge.flatOfBolt()
	case c.source != nil && len(c.fused) == 0 && !e.task.stage.time.hasRival && c.lag <= eventtime.SafeSpan:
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
		at := eventtime.Of(*e.time.field.In(&own))
		if at < s.low || at > s.high || e.time.entered != s.entered || isMark(&e.guard) {
			return e.judgeAndEmit(t)
		}
		if at > s.newest.Own() {
			s.newest.Set(at)
			if watermark, sent := at-int64(s.Lag), &e.time.clock.sent; watermark > s.low {
				s.low, watermark = watermark, min(watermark, s.others)
				if watermark > sent.Own() && sent.Store(watermark) {
					return e.answerAndEmit(t)
				}
			}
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
	ids := e.time.general(t)
	if ids != nil { // a late tuple has told the receivers nothing of its split
		e.time.entered = e.time.source.entered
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
	e.time.clock.sent.Answer()
	return e.from.deliver(t)
}
