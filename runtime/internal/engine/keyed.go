package engine

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/state"
)

// A StateKey holds the generated functions of the key of a bolt's keyed state.
type StateKey[K any] struct {
	Fields []checkpoint.Field
	Codec  Codec[K]
	// AppendKey adds the encoding that groupings hash.
	AppendKey func([]byte, K) ([]byte, error)
}

// An Index is a [state.Index], under the name that the exported API has for it.
type Index[K, V any] interface{ state.Index[K, V] }

// KeyedState declares state that has a value for each key.
type KeyedState[K, V any] struct {
	Name  string
	Was   string // its former name, if any
	Type  string // as in a [checkpoint.Field]
	Key   StateKey[K]
	Codec Codec[V]
	// Index is [state.NativeIndex] where that applies, and otherwise nil.
	Index func(size int) Index[K, V]
	// TTL is 0 for none. It is in event time, unless ByClock.
	TTL     time.Duration
	ByClock bool
}

func (s KeyedState[K, V]) declaration() checkpoint.State {
	return checkpoint.State{Name: s.Name, Was: s.Was, Type: s.Type, Key: s.Key.Fields}
}

func (s KeyedState[K, V]) spec() state.Spec[K, V] {
	spec := state.Spec[K, V]{
		Name:      s.Name,
		Key:       state.Codec[K]{Append: s.Key.Codec.Append, Decode: s.Key.Codec.Decode},
		Value:     state.Codec[V]{Append: s.Codec.Append, Decode: s.Codec.Decode},
		AppendKey: s.Key.AppendKey,
		TTL:       int64(s.TTL),
	}
	if s.Index != nil {
		spec.NewIndex = func(size int) state.Index[K, V] { return s.Index(size) }
	}
	return spec
}

func (s KeyedState[K, V]) newShare(t *Task) stateShare {
	spec := s.spec()
	if s.TTL > 0 {
		spec.Now = s.clock(t)
	}
	return state.NewKeyed(spec, scopeOf[K](t), t.failures.at("using state "+s.Name).Fail, func() { t.chain.raise(signalTidy) })
}

// tidyState moves entries of keyed state, so it is for between calls of the task's code.
func (t *Task) tidyState() {
	for _, share := range t.state.declared {
		if keyed, ok := share.(interface{ Tidy() }); ok {
			keyed.Tidy()
		}
	}
}

// restore gives each key to the task that a fields grouping sends it to now.
func (s KeyedState[K, V]) restore(tasks []*Task, index int, stored storedState) error {
	owners := make([]*state.Keyed[K, V], len(tasks))
	for i, t := range tasks {
		if t.isLocal() {
			owners[i] = t.state.declared[index].(*state.Keyed[K, V])
		}
	}
	return s.spec().Restore(stored.sections, owners, ownerAmong(len(tasks)))
}

// KeyedOf returns the task's state of that name.
func KeyedOf[K, V any](t *Task, name string) *state.Keyed[K, V] {
	return declaredState(t, name).(*state.Keyed[K, V])
}

func scopeOf[K any](t *Task) *state.Scope[K] {
	if t.state.scope == nil {
		t.state.scope = new(state.Scope[K])
	}
	return t.state.scope.(*state.Scope[K])
}

// WithKey returns a handler during which the task's keyed state knows the
// tuple's key. clone is for a key that the handler could change through its tuple.
//
//go:noinline
func WithKey[T, K any](t *Task, keyOf func(T) K, clone func(K, *wire.Copier) K, handler Handler[T]) Handler[T] {
	scope := scopeOf[K](t)
	if shared := keyOf; clone != nil {
		c := &copier[K]{errs: t.failures.at("copying a key"), stream: Stream[K]{Copy: clone}}
		keyOf = func(tuple T) K {
			key, _, _ := c.copy(shared(tuple), false)
			return key
		}
	}
	return func(ctx context.Context, tuple T) error {
		scope.Enter(keyOf(tuple))
		err := handler(ctx, tuple)
		scope.Leave()
		return err
	}
}
