package topoimpl

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Stream holds the generated functions of one tuple type.
type Stream[T any] = engine.Stream[T]

// An Output is a [Stream] of any tuple type.
type Output = engine.Output

// Emitter returns the task's emitter for one of its outputs.
func Emitter[T any](t *topo.Task, stream string) *topo.Emitter[T] {
	return (*topo.Emitter[T])(engine.EmitterOf[T]((*engine.Task)(t), stream))
}

// DirectEmitter is [Emitter] for a direct stream.
func DirectEmitter[T any](t *topo.Task, stream string) *topo.DirectEmitter[T] {
	return (*topo.DirectEmitter[T])(Emitter[T](t, stream))
}
