package topoimpl

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Grouping picks the tasks that get a tuple.
type Grouping[T any] struct{ spec engine.Grouping[T] }

// A Key is the part of a tuple that a grouping hashes.
type Key[T any] = engine.Key[T]

func grouping[T any](kind engine.GroupingKind, key Key[T]) Grouping[T] {
	return Grouping[T]{engine.Grouping[T]{Kind: kind, Key: key}}
}

// Shuffle is the grouping `shuffle`.
func Shuffle[T any]() Grouping[T] { return grouping(engine.Shuffle, Key[T]{}) }

// All is the grouping `all`.
func All[T any]() Grouping[T] { return grouping(engine.All, Key[T]{}) }

// Global is the grouping `global`.
func Global[T any]() Grouping[T] { return grouping(engine.Global, Key[T]{}) }

// Fused is the grouping `none`, where the bolt can be fused.
func Fused[T any]() Grouping[T] { return grouping(engine.Fused, Key[T]{}) }

// Direct is the grouping `direct`.
func Direct[T any]() Grouping[T] { return grouping(engine.Direct, Key[T]{}) }

// LocalOrShuffle is the grouping `local_or_shuffle`.
func LocalOrShuffle[T any]() Grouping[T] { return grouping(engine.LocalOrShuffle, Key[T]{}) }

// Fields is the grouping `fields`.
func Fields[T any](key Key[T]) Grouping[T] { return grouping(engine.Fields, key) }

// PartialKey is the grouping `partial_key`.
func PartialKey[T any](key Key[T]) Grouping[T] { return grouping(engine.PartialKey, key) }

// Custom is the grouping `custom(name)`.
func Custom[T any](name string, newRouter func(*topo.Task, []topo.TaskID) (topo.Router[T], error)) Grouping[T] {
	return Grouping[T]{engine.Grouping[T]{
		Kind:       engine.Custom,
		RouterName: name,
		NewRouter: func(sender *engine.Task, targets []topo.TaskID) (engine.Router[T], error) {
			return newRouter((*topo.Task)(sender), targets)
		},
	}}
}
