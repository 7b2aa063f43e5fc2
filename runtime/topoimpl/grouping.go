package topoimpl

import (
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Grouping picks the tasks that get a tuple.
type Grouping[T any] = engine.Grouping[T]

// A Key is the part of a tuple that a grouping hashes.
type Key[T any] = engine.Key[T]

// Shuffle is the grouping `shuffle`.
func Shuffle[T any]() Grouping[T] { return Grouping[T]{Kind: engine.Shuffle} }

// All is the grouping `all`.
func All[T any]() Grouping[T] { return Grouping[T]{Kind: engine.All} }

// Global is the grouping `global`.
func Global[T any]() Grouping[T] { return Grouping[T]{Kind: engine.Global} }

// Fused is the grouping `none`, where the bolt can be fused.
func Fused[T any]() Grouping[T] { return Grouping[T]{Kind: engine.Fused} }

// Direct is the grouping `direct`.
func Direct[T any]() Grouping[T] { return Grouping[T]{Kind: engine.Direct} }

// LocalOrShuffle is the grouping `local_or_shuffle`.
func LocalOrShuffle[T any]() Grouping[T] { return Grouping[T]{Kind: engine.LocalOrShuffle} }

// Fields is the grouping `fields`.
func Fields[T any](key Key[T]) Grouping[T] { return Grouping[T]{Kind: engine.Fields, Key: key} }

// PartialKey is the grouping `partial_key`.
func PartialKey[T any](key Key[T]) Grouping[T] { return Grouping[T]{Kind: engine.PartialKey, Key: key} }

// Custom is the grouping `custom(name)`.
func Custom[T any](name string, newRouter func(*topo.Task, []topo.TaskID) (topo.Router[T], error)) Grouping[T] {
	return Grouping[T]{
		Kind:       engine.Custom,
		RouterName: name,
		NewRouter: func(sender *engine.Task, targets []topo.TaskID) (engine.Router[T], error) {
			return newRouter((*topo.Task)(sender), targets)
		},
	}
}
