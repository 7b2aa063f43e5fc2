package engine

import (
	"unsafe"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// lend hides a pointer from escape analysis, for generated code that does not keep it. The
// tuple would otherwise need a copy on the heap, which takes as long as all the rest of its way.
func lend[T any](t *T) *T {
	address := uintptr(unsafe.Pointer(t))
	return *(**T)(unsafe.Pointer(&address))
}

// route returns the code that Emit runs, given that for a raw tuple.
//
//go:noinline
func (c *combiner[T, K, A]) route(raw route[T]) route[T] {
	c.raw = raw
	e := c.edge
	return func(t T) []TaskID {
		if c.rawLeft > 0 {
			c.rawLeft--
			return c.raw(t)
		}
		if !e.plain {
			var ok bool
			if t, _, ok = e.from.copier.copy(t, e.serialize != nil); !ok {
				return nil
			}
		}
		if c.field.IsDerived() {
			return c.combine(lend(&t), c.field.Derive(t))
		}
		return c.combine(lend(&t), c.field.In(&t).UnixNano())
	}
}

// quicken is for an emitter that has no other edge. It does the usual cases of
// Emitter.timed itself, as the flat routes do, and leaves the rest to general.
func (c *combiner[T, K, A]) quicken(general route[T]) route[T] {
	e := c.edge
	switch clock := e.from.task.time; {
	case !e.plain || e.from.tap != nil || e.from.needsLabels():
	case clock.source == nil && c.field.IsDerived():
		return c.resultRoute(clock, general)
	case clock.source != nil && !c.field.IsDerived():
		return c.sourceRoute(clock.source, general)
	}
	return general
}

//go:noinline
func (c *combiner[T, K, A]) sourceRoute(s *sourceTime, general route[T]) route[T] {
	guard := &c.edge.guard
	return func(t T) []TaskID {
		at := eventtime.Of(*c.field.In(&t))
		if at < s.low() || at > s.high || c.rawLeft > 0 || isMark(guard) {
			return general(t)
		}
		if at > s.newest.Own() {
			s.raise(at)
		}
		return c.combine(lend(&t), at)
	}
}

//go:noinline
func (c *combiner[T, K, A]) resultRoute(clock *taskTime, general route[T]) route[T] {
	return func(t T) []TaskID {
		if at := c.field.Derive(t); at == clock.now && at != eventtime.Beginning && clock.tuple == nil && c.rawLeft == 0 {
			return c.combine(lend(&t), at)
		}
		return general(t)
	}
}

// combine ends an Emit of a tuple that nobody else has.
func (c *combiner[T, K, A]) combine(t *T, at int64) []TaskID {
	e := c.edge
	if !e.guard.claim() {
		return e.guard.misuse()
	}
	defer func() {
		// The guard tells whether the user's code returned. Asking recover each time would cost a call.
		if e.guard.isEmitting() {
			e.guard.leave()
			c.errs.FailWithPanic(recover())
		}
	}()
	slice := c.slices.Recent()
	if !slice.Has(at) {
		slice = c.slices.At(at)
	}
	own, isNew := slice.Get(c.keyOf(t))
	if isNew && !c.begin(own, slice, t, at) {
		e.guard.leave()
		return c.raw(*t)
	}
	if c.isGap {
		if isNew || at < own.span.First {
			own.span.First = at
			e.guard.leave()
			return c.raw(*t)
		}
		own.span.Last = max(own.span.Last, at)
	}
	c.place.At, c.place.Number = at, c.place.Number+c.step
	own.tuples++
	c.add(&own.accumulator, t, &c.place)
	e.guard.countTuple()
	return e.sentTo(own.receiver)
}

// begin is for a key that is new in its slice. It returns false if that has ended the round.
func (c *combiner[T, K, A]) begin(own *combined[A], slice *eventtime.Slice[K, combined[A]], t *T, at int64) bool {
	if c.keys++; c.keys > c.maxKeys {
		c.endRound()
		return false
	}
	own.span = eventtime.Span{First: at, Last: at}
	if e := c.edge; len(e.ids) > 1 && e.hash != nil {
		own.receiver = TaskIndex(e.hash(*t), len(e.ids))
	}
	if len(slice.Entries) == 1 {
		c.edge.from.task.time.expectFlush(slice.Last)
	}
	return true
}
