package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// route returns the code for the edge's grouping. It adds each tuple to count.
// A keyed grouping uses hash, if that is not nil.
//
// The functions that build a hot route are not inlined, because the compiler
// inlines nothing within a closure whose maker was.
func (e *edge[T]) route(count *counter, hash func(T) uint64) route[T] {
	if hash == nil && e.by.Kind == Fields && e.by.Key.Measure != nil && e.plain {
		return e.measured(count)
	}
	if hash == nil && e.isKeyed() {
		hash = e.hasher()
	}
	switch e.by.Kind {
	case Shuffle:
		return e.shuffle(count, e.everyIndex())
	case LocalOrShuffle:
		return e.shuffle(count, e.localIndexes())
	case Fields:
		return e.toOne(count, picker[T]{hash: hash})
	case PartialKey:
		return e.partialKey(count, hash)
	case All:
		return e.all(count)
	case Global:
		return e.toOne(count, picker[T]{})
	case Fused:
		return e.call(count)
	case Custom:
		return e.custom(count)
	default:
		return nil // Direct has EmitDirect instead
	}
}

func (e *edge[T]) everyIndex() []uint16 {
	indexes := make([]uint16, len(e.ids))
	for i := range indexes {
		indexes[i] = uint16(i)
	}
	return indexes
}

// localIndexes returns the receivers in the sender's worker, or all if it has none.
func (e *edge[T]) localIndexes() []uint16 {
	local := slices.DeleteFunc(e.everyIndex(), func(i uint16) bool {
		return e.task.x.tasks[e.ids[i]-1].worker != e.task.worker
	})
	if len(local) == 0 {
		return e.everyIndex()
	}
	return local
}

func (e *edge[T]) shuffle(count *counter, among []uint16) route[T] {
	if len(among) == 1 {
		return e.toOne(count, picker[T]{fixed: int(among[0])})
	}
	return e.toOne(count, picker[T]{dealer: e.task.x.decks.newDealer(among)})
}

// A picker chooses one receiver: by hash, else by dealer, else the fixed one.
type picker[T any] struct {
	hash   func(T) uint64
	dealer *dealer
	fixed  int
}

// toOne is the path of most tuples. Between batches it calls nothing but the
// generated hash and size, where the tuple needs them.
//
//go:noinline
func (e *edge[T]) toOne(count *counter, pick picker[T]) route[T] {
	r := &struct {
		picker[T]
		count   *counter
		outlets []outlet[T]
		ids     []TaskID
		size    func(T) int
		edge    *edge[T] // if tuples have to be copied
	}{picker: pick, count: count, outlets: e.outlets, ids: e.ids, size: e.stream.Size}
	if !e.plain {
		r.edge = e
	}
	return func(t T) []TaskID {
		r.count.increment()
		i := r.fixed
		if r.hash != nil {
			i = TaskIndex(r.hash(t), len(r.outlets))
		} else if r.dealer != nil {
			i = r.dealer.next()
		}
		if out := &r.outlets[i]; r.edge != nil {
			r.edge.send(i, t)
		} else {
			if !out.put(t) {
				out.putInNextBatch(t)
			}
			if out.asked.Load() {
				out.answer()
			}
			if r.size != nil {
				out.charge(r.size(t))
			}
		}
		return r.ids[i : i+1 : i+1]
	}
}

// measured is toOne for a key that is hashed and a tuple that is sized in one call.
//
//go:noinline
func (e *edge[T]) measured(count *counter) route[T] {
	r := &struct {
		count   *counter
		measure func(T) (uint64, int)
		outlets []outlet[T]
		ids     []TaskID
	}{count, e.by.Key.Measure, e.outlets, e.ids}
	return func(t T) []TaskID {
		r.count.increment()
		hash, size := r.measure(t)
		i := TaskIndex(hash, len(r.outlets))
		out := &r.outlets[i]
		if !out.put(t) {
			out.putInNextBatch(t)
		}
		if out.asked.Load() {
			out.answer()
		}
		out.charge(size)
		return r.ids[i : i+1 : i+1]
	}
}

//go:noinline
func (e *edge[T]) partialKey(count *counter, hash func(T) uint64) route[T] {
	const pad = len(cacheLinePad{}) / 8
	used := make([]uint64, len(e.ids)+2*pad)[pad:]
	return func(t T) []TaskID {
		count.increment()
		i, other := twoTaskIndexes(hash(t), len(e.ids))
		if used[other] < used[i] {
			i = other
		}
		used[i]++
		e.send(i, t)
		return e.one(i)
	}
}

func (e *edge[T]) all(count *counter) route[T] {
	return func(t T) []TaskID {
		count.increment()
		for i := range e.outlets {
			e.send(i, t)
		}
		return e.ids
	}
}

// call runs a fused bolt's handler.
//
//go:noinline
func (e *edge[T]) call(count *counter) route[T] {
	r := &struct {
		subscriber[T]
		ctx      context.Context
		count    *counter
		aborted  *atomic.Bool
		ids      []TaskID
		handling bool
		_        cacheLinePad
	}{subscriber: *e.fused, ctx: e.fused.task.ctx, count: count, aborted: &e.task.x.aborted, ids: e.ids}
	call := func(t T) (ids []TaskID) {
		r.count.increment()
		if r.aborted.Load() {
			return nil
		}
		defer func() {
			// Asking recover each time would cost a call.
			if r.handling {
				r.failWithPanic(recover())
			}
		}()
		r.handling = true
		err := r.handler(r.ctx, t)
		r.handling = false
		if err != nil {
			r.fail(err)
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
	e.task.call("in the constructor of router "+e.by.RouterName, func() (err error) {
		e.router, err = e.by.NewRouter(e.task, slices.Clone(e.ids))
		if err == nil && e.router == nil {
			return errors.New("it returned nil")
		}
		return err
	})
}

func (e *edge[T]) custom(count *counter) route[T] {
	router := &site{task: e.task, where: fmt.Sprintf("routing %s with %s", e.stream.Name, e.by.RouterName)}
	picked := make([]TaskID, 0, max(len(e.ids), len(cacheLinePad{})))
	pick := func(t T) []TaskID {
		defer router.failOnPanic()
		// A router may return a slice of its own, which is not ours to reuse.
		picked = append(picked[:0], e.router(t, picked[:0])...)
		for _, id := range picked {
			if _, ok := e.indexOf(id); !ok {
				router.fail(fmt.Errorf("it picked task %d, but its targets are %d to %d", id, e.ids[0], e.ids[len(e.ids)-1]))
				return nil
			}
		}
		return slices.Clip(picked)
	}
	return func(t T) []TaskID {
		count.increment()
		ids := pick(t)
		for _, id := range ids {
			e.send(int(id-e.ids[0]), t)
		}
		return ids
	}
}
