package topoimpl

import (
	"context"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/state"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A State is a [ValueState] or a [KeyedState].
type State = engine.State

// ValueState declares state that each task has one value of.
type ValueState[V any] = engine.ValueState[V]

// KeyedState declares state that has a value for each key.
type KeyedState[K, V any] = engine.KeyedState[K, V]

// A StateKey holds the generated functions of the key of keyed state.
type StateKey[K any] = engine.StateKey[K]

// A Codec holds the generated functions of a type that state holds.
type Codec[V any] = engine.Codec[V]

// NativeIndex is the Index of a [KeyedState] whose keys are equal under == exactly
// when their key encodings are. Its result is opaque.
func NativeIndex[K comparable, V any](size int) engine.Index[K, V] {
	return state.NativeIndex[K, V](size)
}

// Value returns one of the task's states.
func Value[V any](t *topo.Task, name string) *topo.Value[V] {
	return (*topo.Value[V])(engine.ValueOf[V]((*engine.Task)(t), name))
}

// Keyed returns one of the task's keyed states.
func Keyed[K, V any](t *topo.Task, name string) *topo.Keyed[K, V] {
	return (*topo.Keyed[K, V])(engine.KeyedOf[K, V]((*engine.Task)(t), name))
}

// A KeyBinding tells a bolt's keyed state the key of each tuple of one input.
type KeyBinding[T any] struct {
	wrap func(*engine.Task, func(context.Context, T) error) func(context.Context, T) error
}

// KeyOf returns the binding for an input whose tuples have that key. clone is
// nil unless a handler could change the key through its tuple.
func KeyOf[T, K any](key func(T) K, clone func(K, *Copier) K) KeyBinding[T] {
	return KeyBinding[T]{func(t *engine.Task, handler func(context.Context, T) error) func(context.Context, T) error {
		return engine.WithKey(t, key, clone, handler)
	}}
}

// A Field is a member of a struct or of a key, in a stored schema.
type Field = checkpoint.Field

// StructType declares a struct or stream that is stored or sent.
func StructType(name string, fields ...Field) Declaration {
	return namedType{Name: name, Kind: checkpoint.Struct, Fields: fields}
}

// GoStructType is [StructType] for a struct of the user's.
func GoStructType(name string, fields ...Field) Declaration {
	return namedType{Name: name, Kind: checkpoint.Struct, Fields: fields, IsGo: true}
}

// EnumType declares an enum that is stored or sent.
func EnumType(name string, members ...string) Declaration {
	return namedType{Name: name, Kind: checkpoint.Enum, Members: members}
}

// CustomType declares a custom type that is stored or sent.
func CustomType(name, goType string) Declaration {
	return namedType{Name: name, Kind: checkpoint.Custom, GoType: goType}
}

type namedType checkpoint.NamedType

func (t namedType) declare(g *graph) { g.types = append(g.types, checkpoint.NamedType(t)) }
