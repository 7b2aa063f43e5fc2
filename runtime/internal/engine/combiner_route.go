package engine

import (
	"unsafe"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// lend hides a pointer from escape analysis, for generated code that does not keep it. The
// value would otherwise need a copy on the heap, which takes as long as all the rest of its way.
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
	case !e.plain || e.from.tap != nil || c.of.UsesOrigin:
	case e.from.task.stage.isWindow():
		return c.resultRoute(clock)
	case clock.source != nil && !c.field.IsDerived():
		return c.sourceRoute(clock.source, general)
	}
	return general
}

// sourceRoute also does the usual case of combine, for a key that is a word or empty.
//
//go:noinline
func (c *combiner[T, K, A]) sourceRoute(s *sourceTime, general route[T]) route[T] {
	guard := &c.edge.guard
	return func(t T) []TaskID {
		// While tuples are raw, no slice is open.
		at := eventtime.Of(*c.field.In(&t))
		if at < s.least || at > s.high || !c.slices.Recent().Has(at) || isMark(guard) {
			return general(t)
		}
		if newest := s.newest.Own(); at > newest {
			s.raise(at)
		} else if uint64(newest-at) > uint64(s.Lag) {
			return general(t)
		}
		var key K
		if unsafe.Sizeof(key) > 0 && !eventtime.IsWord(key) || !guard.claim() {
			return c.combine(lend(&t), at)
		}
		var guess *partial[K, A]
		if unsafe.Sizeof(key) > 0 {
			key = c.keyOf(lend(&t))
			guess = c.slices.Recent().Guess(eventtime.HashWord(key))
		} else {
			guess = &c.slices.Recent().Entries[0]
		}
		own := &guess.Value
		if guess.Key != key || at < own.span.First {
			guard.leave()
			return c.combine(lend(&t), at)
		}
		own.tuples, own.span.Last = own.tuples+1, max(own.span.Last, at)
		guard.countTuple()
		c.add(&own.accumulator, lend(&t), nil)
		guard.leave()
		return own.receiver[:]
	}
}

//go:noinline
func (c *combiner[T, K, A]) resultRoute(clock *taskTime) route[T] {
	return func(t T) []TaskID {
		if c.rawLeft > 0 {
			c.rawLeft--
			return c.raw(t)
		}
		return c.combine(lend(&t), clock.now)
	}
}

// combine ends an Emit of a tuple that nobody else has.
func (c *combiner[T, K, A]) combine(t *T, at int64) []TaskID {
	if !c.edge.guard.claim() {
		return c.edge.guard.misuse()
	}
	if !c.slices.Recent().Has(at) {
		c.slices.At(at)
	}
	var key K
	if unsafe.Sizeof(key) > 0 {
		key = c.keyOf(t)
	}
	own, isNew := c.slices.Recent().Get(key)
	if (isNew || at < own.span.First) && !c.begin(own, isNew, t, at) {
		return c.raw(*t)
	}
	own.tuples, own.span.Last = own.tuples+1, max(own.span.Last, at)
	c.place.At, c.place.Number = at, c.place.Number+c.step
	c.add(&own.accumulator, t, &c.place)
	e := c.edge
	e.guard.countTuple()
	e.guard.leave()
	return own.receiver[:]
}

// begin is for a tuple that is its key's first in the slice, or its earliest. If
// that is to be sent raw, it leaves the guard and returns false.
func (c *combiner[T, K, A]) begin(own *combined[A], isNew bool, t *T, at int64) bool {
	e, slice := c.edge, c.slices.Recent()
	if isNew {
		if c.keys++; c.keys > c.maxKeys {
			e.guard.leave()
			c.endRound()
			return false
		}
		if len(slice.Entries) == 1 {
			e.from.task.time.expectFlush(slice.Last)
		}
		receiver := 0
		if len(e.ids) > 1 && e.hash != nil {
			receiver = TaskIndex(e.hash(*t), len(e.ids))
		}
		own.receiver, own.span = (*[1]TaskID)(e.ids[receiver:]), eventtime.Span{First: slice.First, Last: at}
	}
	if c.isGap {
		own.span.First = at
		e.guard.leave()
	}
	return !c.isGap
}
