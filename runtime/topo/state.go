package topo

import (
	"iter"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/internal/state"
)

// A Value is state that each task has one of. It is restored before the task's
// constructor runs, and is the zero value on a first start.
//
// A Value that is declared broadcast is the same in every task of its bolt. Only
// the handler of an input grouped by all may change it, and must do so alike in each.
type Value[V any] engine.Value[V]

// Get returns the value. Its slices and maps are read-only in a spout, and in
// broadcast state wherever Set is not allowed.
func (v *Value[V]) Get() V { return (*engine.Value[V])(v).Get() }

// Set replaces the value. In a spout, it stores a copy. Setting broadcast state
// outside the handler of an input grouped by all ends the run.
func (v *Value[V]) Set(value V) { (*engine.Value[V])(v).Set(value) }

// Keyed is state that has a value for each key of a bolt's fields grouping.
// A task holds the keys that the grouping sends to it.
//
// Keys are equal when the grouping takes them to be. A *V is valid until the
// handler, continuation or hook that got it returns. A later change through it
// may be lost.
type Keyed[K, V any] state.Keyed[K, V]

// Current returns the value for the key of the tuple being handled, which is
// the zero value if the key is new. It panics outside the handler of a fields
// input, a timer, and their [Async] continuations. It alone renews a key's `ttl`.
func (k *Keyed[K, V]) Current() *V { return (*state.Keyed[K, V])(k).Current() }

// Lookup returns the value for a key, if this task has one.
func (k *Keyed[K, V]) Lookup(key K) (*V, bool) { return (*state.Keyed[K, V])(k).Lookup(key) }

// All yields this task's keys, which are read-only, and their values, in no
// order. The loop may call Delete.
func (k *Keyed[K, V]) All() iter.Seq2[K, *V] { return (*state.Keyed[K, V])(k).All() }

// Delete removes a key and its value.
func (k *Keyed[K, V]) Delete(key K) { (*state.Keyed[K, V])(k).Delete(key) }

// Len returns the number of keys that this task has.
func (k *Keyed[K, V]) Len() int { return (*state.Keyed[K, V])(k).Len() }
