package engine

import (
	"errors"
	"fmt"
	"slices"
)

// route returns the code for the edge's grouping. A keyed grouping uses hash, if that is not nil.
//
// The functions that build a route are not inlined, because the compiler
// inlines nothing within a closure whose maker was.
func (e *edge[T]) route(hash func(T) uint64) route[T] {
	if e.combiner != nil {
		return e.combiner.route(e.rawRoute(nil))
	}
	return e.rawRoute(hash)
}

func (e *edge[T]) rawRoute(hash func(T) uint64) route[T] {
	if e.hash = hash; hash == nil && e.isKeyed() {
		e.hash = e.hasher()
	}
	if hash == nil && e.by.Kind == Fields && e.measure != nil && e.plain && e.size != nil {
		return e.measured()
	}
	switch e.by.Kind {
	case Shuffle, LocalOrShuffle, Fields, Global:
		if e.isFlat() {
			return e.flat()
		}
		return e.toOne()
	case PartialKey:
		return e.partialKey()
	case All:
		return e.all()
	case Fused:
		return e.call()
	case Custom:
		return e.custom()
	default:
		return nil // Direct has EmitDirect instead
	}
}

// isFlat reports whether each tuple goes to one receiver, and holds nothing outside its struct.
func (e *edge[T]) isFlat() bool {
	return slices.Contains([]GroupingKind{Shuffle, LocalOrShuffle, Fields, Global}, e.by.Kind) && e.plain && e.size == nil
}

// sentTo ends an Emit that went to receiver i alone.
func (e *edge[T]) sentTo(i int) []TaskID {
	e.guard.leave()
	return e.ids[i : i+1 : i+1]
}

// toOne is for a grouping that picks one receiver. Between batches it calls
// nothing but the generated hash and size, unless the tuple needs a copy.
//
//go:noinline
func (e *edge[T]) toOne() route[T] {
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		var i int
		if e.hash != nil {
			i = TaskIndex(e.hash(t), len(e.outlets))
		} else {
			var ok bool
			if i, ok = e.shuffled.pick(); !ok {
				i = e.shuffled.pickFromNewRun()
			}
		}
		if !e.plain {
			e.send(i, t)
			return e.sentTo(i)
		}
		out := &e.outlets[i]
		if !out.Put(t) {
			out.PutInNextBatch(t)
		}
		out.Announce()
		out.Charge(e.size(t))
		return e.sentTo(i)
	}
}

// flat is toOne for a tuple that holds nothing outside its struct. Each rare case
// ends in a call and a return, so that the usual one saves no register to the stack.
//
//go:noinline
func (e *edge[T]) flat() route[T] {
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		var i int
		if e.hash != nil {
			i = TaskIndex(e.hash(t), len(e.outlets))
		} else {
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

func (e *edge[T]) pushInNewRun(t T) []TaskID { return e.push(t, e.shuffled.pickFromNewRun()) }

func (e *edge[T]) push(t T, i int) []TaskID {
	e.outlets[i].Push(t, 0)
	return e.sentTo(i)
}

func (e *edge[T]) announce(i int) []TaskID {
	e.outlets[i].Announce()
	return e.sentTo(i)
}

// measured is toOne for a key that is hashed and a tuple that is sized in one call.
//
//go:noinline
func (e *edge[T]) measured() route[T] {
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		hash, size := e.measure(t)
		i := TaskIndex(hash, len(e.outlets))
		out := &e.outlets[i]
		if !out.Put(t) {
			out.PutInNextBatch(t)
		}
		out.Announce()
		out.Charge(size)
		return e.sentTo(i)
	}
}

//go:noinline
func (e *edge[T]) partialKey() route[T] {
	const pad = len(cacheLinePad{}) / 8
	used := make([]uint64, len(e.ids)+2*pad)[pad:]
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		i, other := twoTaskIndexes(e.hash(t), len(e.ids))
		if used[other] < used[i] {
			i = other
		}
		used[i]++
		e.send(i, t)
		return e.sentTo(i)
	}
}

//go:noinline
func (e *edge[T]) all() route[T] {
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		for i := range e.outlets {
			e.send(i, t)
		}
		e.guard.leave()
		return e.ids
	}
}

// call runs a fused bolt's handler.
//
//go:noinline
func (e *edge[T]) call() route[T] {
	e.handler, e.ctx = e.fused.fusedHandler(e.from.task), e.fused.task.ctx
	e.planDetour()
	e.catchPanic = func() {
		// The guard tells whether the handler returned. Asking recover each time would cost a call.
		if e.guard.isEmitting() {
			e.guard.leave()
			e.fused.errs.FailWithPanic(recover())
		}
	}
	call := func(t T) (ids []TaskID) {
		if e.isDiverted.Load() {
			return e.detour(t)
		}
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		defer e.catchPanic()
		err := e.handler(e.ctx, t)
		if e.guard.leave(); err != nil {
			e.fused.errs.Fail(err)
		}
		return e.ids
	}
	if e.plain {
		return call
	}
	return func(t T) []TaskID {
		t, _, _ = e.from.copier.copy(t, false)
		return call(t)
	}
}

// callFused is the end of call, for a lane that has found the guard open.
func (e *edge[T]) callFused(t T) {
	e.guard.state.Set(guardEmitting)
	e.guard.countTuple()
	defer e.catchPanic()
	err := e.handler(e.ctx, t)
	if e.guard.leave(); err != nil {
		e.fused.errs.Fail(err)
	}
}

func (e *edge[T]) newRouter() {
	e.from.task.failures.call("in the constructor of router "+e.by.RouterName, func() (err error) {
		e.router, err = e.by.NewRouter(e.from.task, slices.Clone(e.ids))
		if err == nil && e.router == nil {
			return errors.New("it returned nil")
		}
		return err
	})
}

//go:noinline
func (e *edge[T]) custom() route[T] {
	errs := e.from.task.failures.at(fmt.Sprintf("routing %s with %s", e.from.stream.Name, e.by.RouterName))
	picked := make([]TaskID, 0, max(len(e.ids), len(cacheLinePad{})))
	pick := func(t T) []TaskID {
		defer errs.failOnPanic()
		// A router may return a slice of its own, which is not ours to reuse.
		picked = append(picked[:0], e.router(t, picked[:0])...)
		for _, id := range picked {
			if !e.leadsTo(id) {
				errs.Fail(fmt.Errorf("it picked task %d, but its targets are %d to %d", id, e.ids[0], e.ids[len(e.ids)-1]))
				return nil
			}
		}
		return slices.Clip(picked)
	}
	return func(t T) []TaskID {
		if !e.guard.enter() {
			return e.guard.misuse()
		}
		ids := pick(t)
		for _, id := range ids {
			e.send(int(id-e.ids[0]), t)
		}
		e.guard.leave()
		return ids
	}
}
