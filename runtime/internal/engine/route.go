package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// route returns the code for the edge's grouping, which passes each tuple
// through the guard. A keyed grouping uses hash, if that is not nil.
//
// The functions that build a route are not inlined, because the compiler
// inlines nothing within a closure whose maker was.
func (e *edge[T]) route(guard *emitGuard, hash func(T) uint64) route[T] {
	if hash == nil && e.by.Kind == Fields && e.by.Key.Measure != nil && e.plain {
		return e.measured(guard)
	}
	if hash == nil && e.isKeyed() {
		hash = e.hasher()
	}
	switch e.by.Kind {
	case Shuffle, LocalOrShuffle, Fields, Global:
		return e.toOne(guard, hash)
	case PartialKey:
		return e.partialKey(guard, hash)
	case All:
		return e.all(guard)
	case Fused:
		return e.call(guard)
	case Custom:
		return e.custom(guard)
	default:
		return nil // Direct has EmitDirect instead
	}
}

// toOne is the path of most tuples. It picks the receiver by the hash, else from
// the permutation table, else the fixed one. Between batches it calls nothing but
// the generated hash and size, where the tuple needs them.
//
//go:noinline
func (e *edge[T]) toOne(guard *emitGuard, hash func(T) uint64) route[T] {
	r := &struct {
		hash     func(T) uint64
		shuffled *permutationTable
		fixed    int
		guard    *emitGuard
		outlets  []link.Outlet[T]
		ids      []TaskID
		size     func(T) int
		edge     *edge[T] // if tuples have to be copied
	}{hash: hash, shuffled: e.shuffled, fixed: e.fixed, guard: guard, outlets: e.outlets, ids: e.ids, size: e.stream.Size}
	if !e.plain {
		r.edge = e
	}
	return func(t T) []TaskID {
		if !r.guard.enter() {
			return r.guard.misuse()
		}
		i := r.fixed
		if r.hash != nil {
			i = TaskIndex(r.hash(t), len(r.outlets))
		} else if r.shuffled != nil {
			var ok bool
			if i, ok = r.shuffled.pick(); !ok {
				i = r.shuffled.pickFromNewRun()
			}
		}
		if out := &r.outlets[i]; r.edge != nil {
			r.edge.send(i, t)
		} else {
			if !out.Put(t) {
				out.PutInNextBatch(t)
			}
			out.Announce()
			if r.size != nil {
				out.Charge(r.size(t))
			}
		}
		r.guard.leave()
		return r.ids[i : i+1 : i+1]
	}
}

// measured is toOne for a key that is hashed and a tuple that is sized in one call.
//
//go:noinline
func (e *edge[T]) measured(guard *emitGuard) route[T] {
	r := &struct {
		guard   *emitGuard
		measure func(T) (uint64, int)
		outlets []link.Outlet[T]
		ids     []TaskID
	}{guard, e.by.Key.Measure, e.outlets, e.ids}
	return func(t T) []TaskID {
		if !r.guard.enter() {
			return r.guard.misuse()
		}
		hash, size := r.measure(t)
		i := TaskIndex(hash, len(r.outlets))
		out := &r.outlets[i]
		if !out.Put(t) {
			out.PutInNextBatch(t)
		}
		out.Announce()
		out.Charge(size)
		r.guard.leave()
		return r.ids[i : i+1 : i+1]
	}
}

//go:noinline
func (e *edge[T]) partialKey(guard *emitGuard, hash func(T) uint64) route[T] {
	const pad = len(cacheLinePad{}) / 8
	used := make([]uint64, len(e.ids)+2*pad)[pad:]
	return func(t T) []TaskID {
		if !guard.enter() {
			return guard.misuse()
		}
		i, other := twoTaskIndexes(hash(t), len(e.ids))
		if used[other] < used[i] {
			i = other
		}
		used[i]++
		e.send(i, t)
		guard.leave()
		return e.ids[i : i+1 : i+1]
	}
}

//go:noinline
func (e *edge[T]) all(guard *emitGuard) route[T] {
	return func(t T) []TaskID {
		if !guard.enter() {
			return guard.misuse()
		}
		for i := range e.outlets {
			e.send(i, t)
		}
		guard.leave()
		return e.ids
	}
}

// call runs a fused bolt's handler.
//
//go:noinline
func (e *edge[T]) call(guard *emitGuard) route[T] {
	to := e.fused.task
	to.meter.feed.Store(guard)
	r := &struct {
		handler Handler[T]
		errs    *errorContext
		ctx     context.Context
		guard   *emitGuard
		aborted *atomic.Bool
		ids     []TaskID
	}{e.fused.handler, e.fused.errs, to.ctx, guard, &to.life.aborted, e.ids}
	call := func(t T) (ids []TaskID) {
		if r.aborted.Load() {
			return nil
		}
		if !r.guard.enter() {
			return r.guard.misuse()
		}
		returned := false
		defer func() {
			// Asking recover each time would cost a call.
			if !returned {
				r.guard.leave()
				r.errs.FailWithPanic(recover())
			}
		}()
		err := r.handler(r.ctx, t)
		returned = true
		r.guard.leave()
		if err != nil {
			r.errs.Fail(err)
		}
		return r.ids
	}
	if e.plain {
		return call
	}
	return func(t T) []TaskID {
		t, _, _ = e.copier.copy(t, false)
		return call(t)
	}
}

func (e *edge[T]) newRouter() {
	e.task.failures.call("in the constructor of router "+e.by.RouterName, func() (err error) {
		e.router, err = e.by.NewRouter(e.task, slices.Clone(e.ids))
		if err == nil && e.router == nil {
			return errors.New("it returned nil")
		}
		return err
	})
}

//go:noinline
func (e *edge[T]) custom(guard *emitGuard) route[T] {
	errs := e.task.failures.at(fmt.Sprintf("routing %s with %s", e.stream.Name, e.by.RouterName))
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
		if !guard.enter() {
			return guard.misuse()
		}
		ids := pick(t)
		for _, id := range ids {
			e.send(int(id-e.ids[0]), t)
		}
		guard.leave()
		return ids
	}
}
