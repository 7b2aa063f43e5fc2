// Package aliases shows apidiff the internal types that public aliases expose.
//
// apidiff knows a type of another package by its name alone, and would miss a
// change to its fields or methods. It does compare those that embedding promotes.
package aliases

import (
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

//nolint:revive // Each type stands for the alias of the same name.
type (
	TaskID     topo.TaskID
	AppendFunc topoimpl.AppendFunc
	Output     topoimpl.Output
	State      topoimpl.State

	Codec[V any]         struct{ topoimpl.Codec[V] }
	Copier               struct{ topoimpl.Copier }
	Decoder              struct{ topoimpl.Decoder }
	Field                struct{ topoimpl.Field }
	Key[T any]           struct{ topoimpl.Key[T] }
	KeyedState[K, V any] struct{ topoimpl.KeyedState[K, V] }
	Place                struct{ topoimpl.Place }
	Policy               struct{ topoimpl.Policy }
	StateKey[K any]      struct{ topoimpl.StateKey[K] }
	Stream[T any]        struct{ topoimpl.Stream[T] }
	ValueState[V any]    struct{ topoimpl.ValueState[V] }
)
