package engine

import (
	"errors"
	"fmt"
	"slices"
)

// route returns the code for the edge's grouping. It adds each tuple to count.
// A keyed grouping uses hash, if that is not nil.
func (e *edge[T]) route(count *counter, hash func(T) uint64) route[T] {
	if hash == nil && e.isKeyed() {
		hash = e.hasher()
	}
	switch e.by.Kind {
	case Shuffle:
		return e.shuffle(count, e.everyIndex())
	case LocalOrShuffle:
		return e.shuffle(count, e.localIndexes())
	case Fields:
		return e.fields(count, hash)
	case PartialKey:
		return e.partialKey(count, hash)
	case All:
		return e.all(count)
	case Global:
		return e.only(count, 0)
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

func (e *edge[T]) only(count *counter, i int) route[T] {
	ids := e.one(i)
	return func(t T) []TaskID {
		count.increment()
		e.send(i, t)
		return ids
	}
}

func (e *edge[T]) shuffle(count *counter, among []uint16) route[T] {
	if len(among) == 1 {
		return e.only(count, int(among[0]))
	}
	dealer := e.task.x.decks.newDealer(among)
	return func(t T) []TaskID {
		count.increment()
		i := dealer.next()
		e.send(i, t)
		return e.one(i)
	}
}

func (e *edge[T]) fields(count *counter, hash func(T) uint64) route[T] {
	return func(t T) []TaskID {
		count.increment()
		i := TaskIndex(hash(t), len(e.ids))
		e.send(i, t)
		return e.one(i)
	}
}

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
func (e *edge[T]) call(count *counter) route[T] {
	to, aborted := e.fused, &e.task.x.aborted
	handler, ctx := to.handler, to.task.ctx
	return func(t T) (ids []TaskID) {
		count.increment()
		ids = e.ids
		if !e.plain {
			t, _, _ = e.copier.copy(t, false)
		}
		if aborted.Load() {
			return ids
		}
		defer to.failOnPanic()
		if err := handler(ctx, t); err != nil {
			to.fail(err)
		}
		return ids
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
