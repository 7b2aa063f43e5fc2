package engine

import "github.com/topoc-dev/topoc/runtime/internal/link"

// A Lane is the usual case of a route, which is compiled into the user's call of Emit.
// Calling a route would cost as much as all that the route does.
//
// A lane that meets anything unusual, such as a full batch or a closed guard, leaves
// everything as it was, and the tuple to the route. So only the speed depends on lanes.
//
// They use few helpers, since one with a branch leaves jumps behind. The test in
// e2e/inlining sees that they end up in the caller.
type Lane uint8

// Each lane has a function. A method would be compiled twice for each tuple type.
const (
	NoLane Lane = iota
	FlatLane
	FusedLane
	KeyedLane
)

// A target is a receiver as a lane sees it.
type target[T any] struct {
	outlet *link.Outlet[T]
	id     []TaskID
}

// pickLane is for an emitter whose Emit calls the route of its one edge, with nothing before that.
func (e *edge[T]) pickLane() Lane {
	if !e.plain || e.combiner != nil {
		return NoLane
	}
	e.targets = make([]target[T], len(e.outlets))
	for i := range e.targets {
		e.targets[i] = target[T]{&e.outlets[i], e.ids[i : i+1 : i+1]}
	}
	switch {
	case e.by.Kind == Fused:
		return FusedLane
	case e.by.Kind == Fields && (e.size == nil || e.measure != nil):
		return KeyedLane
	case e.isFlat():
		return FlatLane
	}
	return NoLane
}

// Inlined lets its caller be inlined with a body ten times the usual size. The compiler
// charges little for a function literal, and then inlines one that is called only once.
func Inlined(body func() []TaskID) []TaskID { return body() }

// inlinedLane is Inlined again, since the compiler inlines no function within itself.
func inlinedLane(body func() []TaskID) []TaskID { return body() }

// Lane says which function does the same as the route, but faster.
func (e *Emitter[T]) Lane() Lane { return e.lane }

// EmitFlat is for a flat tuple whose receiver comes from the permutation table. Its caller
// keeps the tuple, since Go would copy a large one that is passed, even to inlined code.
func EmitFlat[T any](e *Emitter[T], write func(slot *T), route func() []TaskID) []TaskID {
	return inlinedLane(func() []TaskID {
		guard, table := &e.first.guard, &e.first.shuffled
		if guard.state.Own() == guardOpen && uint(table.at) < uint(len(table.run)) {
			to, next := &e.first.targets[table.run[table.at]], table.at+table.stride
			out := to.outlet
			if number := out.Sent(); out.Takes(number) {
				slot := out.Slot(number)
				guard.state.Set(guardEmitting)
				write(slot)
				out.PublishDraft(number)
				table.at = next
				guard.count.Set(guard.count.Own() + 1)
				guard.state.Set(guardOpen)
				out.Announce()
				return to.id
			}
		}
		return route()
	})
}

// EmitFused is for a fused bolt.
func EmitFused[T any](e *Emitter[T], t T) []TaskID {
	return inlinedLane(func() []TaskID {
		if !e.first.isDiverted.Load() {
			if e.first.guard.state.Own() == guardOpen { // with &&, the two would be worked out as a value
				e.first.callFused(t)
				return e.first.ids
			}
		}
		return e.emit(t)
	})
}

// EmitKeyed is for the grouping fields.
func EmitKeyed[T any](e *Emitter[T], t T) []TaskID {
	return inlinedLane(func() []TaskID {
		if edge, guard := &e.first, &e.first.guard; guard.state.Own() == guardOpen {
			guard.state.Set(guardEmitting)
			var hash uint64
			var size int
			if edge.size != nil {
				hash, size = edge.measure(t)
			} else {
				hash = edge.hash(t)
			}
			to := &edge.targets[TaskIndex(hash, len(edge.targets))]
			out := to.outlet
			if number := out.Sent(); out.Takes(number) {
				*out.Slot(number) = t
				out.PublishDraft(number)
				out.Charge(size)
				guard.count.Set(guard.count.Own() + 1)
				guard.state.Set(guardOpen)
				out.Announce()
				return to.id
			}
			guard.state.Set(guardOpen)
		}
		return e.emit(t)
	})
}
