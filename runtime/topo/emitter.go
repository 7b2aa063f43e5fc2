package topo

import "github.com/topoc-dev/topoc/runtime/internal/engine"

// An Emitter sends one task's tuples of one stream. Only the task's Next,
// handlers, [Async] continuations, Tick and hooks may use it: not its
// constructor, its OnClose hooks or another goroutine. Such use ends the run,
// though like concurrent use of a map it may go unnoticed.
type Emitter[T any] engine.Emitter[T]

// Emit sends a copy of t to each subscriber, so the caller may reuse t's slices
// and maps. It blocks while a receiver is full; once the run has aborted it
// drops t instead.
//
// It returns the tasks that t went to. The slice is read-only, and valid until
// e's next Emit.
func (e *Emitter[T]) Emit(t T) []TaskID {
	return engine.Inlined(func() []TaskID {
		own := (*engine.Emitter[T])(e)
		switch own.Lane() {
		case engine.NoLane:
			return own.Route()(t)
		case engine.FlatLane:
			return engine.EmitFlat(own, func(slot *T) { *slot = t }, func() []TaskID { return own.Route()(t) })
		case engine.FusedLane:
			return engine.EmitFused(own, t)
		default:
			return engine.EmitKeyed(own, t)
		}
	})
}

// A DirectEmitter is the [Emitter] of a direct stream, where the sender picks
// the receiving task.
type DirectEmitter[T any] engine.Emitter[T]

// EmitDirect sends a copy of t to one task, as [Emitter.Emit] does. It returns
// an error if that task is not among [DirectEmitter.Targets].
func (e *DirectEmitter[T]) EmitDirect(to TaskID, t T) error {
	return (*engine.Emitter[T])(e).EmitDirect(to, t)
}

// Targets returns the tasks that subscribe, in ascending order. The slice is
// read-only.
func (e *DirectEmitter[T]) Targets() []TaskID { return (*engine.Emitter[T])(e).Targets() }

// A Router is a custom grouping. It appends the tasks that should get t to dst,
// and returns the result. A task that is not one of its targets ends the run.
type Router[T any] func(t T, dst []TaskID) []TaskID

// A Serializer encodes a custom type. Its zero value must be usable, from many
// goroutines at once.
type Serializer[T any] interface {
	// Append adds the encoding of v to dst. Equal values must give equal bytes.
	Append(dst []byte, v T) ([]byte, error)
	// Decode reads what Append added. It must not keep src.
	Decode(src []byte) (T, error)
}
