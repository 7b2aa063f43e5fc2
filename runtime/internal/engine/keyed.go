package engine

import (
	"context"
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// sectionBytes is about the size of a section of keyed state. Cutting it up
// spares a snapshot from growing one huge buffer.
const sectionBytes = 1 << 20

// A StateKey holds the generated functions of the key of a bolt's keyed state.
type StateKey[K any] struct {
	Fields []checkpoint.Field
	Codec  Codec[K]
	// AppendKey adds the encoding that groupings hash.
	AppendKey func([]byte, K) ([]byte, error)
}

// KeyedState declares state that has a value for each key.
type KeyedState[K, V any] struct {
	Name  string
	Type  string // as in a [checkpoint.Field]
	Key   StateKey[K]
	Codec Codec[V]
	// Index is [NativeIndex] where that applies, and otherwise nil.
	Index func(size int) Index[K, V]
}

func (s KeyedState[K, V]) declaration() checkpoint.State {
	return checkpoint.State{Name: s.Name, Type: s.Type, Key: s.Key.Fields}
}

func (s KeyedState[K, V]) newState(t *Task) taskState {
	k := &Keyed[K, V]{state: s, scope: keyScopeOf[K](t), site: site{task: t, where: "using state " + s.Name}}
	k.buildIndex()
	return k
}

// restore gives each key to the task that a fields grouping sends it to now.
func (s KeyedState[K, V]) restore(tasks []*Task, index int, sections []checkpoint.Section) error {
	owners := make([]*Keyed[K, V], len(tasks))
	for i, t := range tasks {
		if t.isLocal() {
			owners[i] = t.states[index].(*Keyed[K, V])
		}
	}
	var d wire.Decoder
	var encoded []byte
	var key K
	elsewhere := new(V) // for the values of other workers
	for _, section := range sections {
		d.Reset(section.Data)
		for n := 0; n < section.Count && d.Err() == nil; n++ {
			s.Key.Codec.Decode(&key, &d)
			var err error
			if encoded, err = s.Key.AppendKey(encoded[:0], key); err != nil {
				return err
			}
			value := elsewhere
			if owner := owners[TaskIndex(xxh3.Hash(encoded), len(owners))]; owner != nil {
				value = owner.entries.value(owner.entries.add(key))
			}
			s.Codec.Decode(value, &d)
		}
		if err := d.Finish(); err != nil {
			return err
		}
	}
	for _, owner := range owners {
		if owner != nil {
			owner.buildIndex()
		}
	}
	return nil
}

// A keyScope holds the key of the tuple that a task is handling.
type keyScope[K any] struct {
	_      cacheLinePad
	key    K
	active bool
	calls  uint64 // of handlers so far
	_      cacheLinePad
}

// A scopeSlot is a [*keyScope] of any key type.
type scopeSlot interface {
	leave()
	// capture returns a function that makes the current key current again, or nil.
	capture() func()
}

func (s *keyScope[K]) capture() func() {
	if !s.active {
		return nil
	}
	key := s.key
	return func() {
		s.key, s.active = key, true
		s.calls++
	}
}

func (s *keyScope[K]) leave() { s.active = false }

func keyScopeOf[K any](t *Task) *keyScope[K] {
	if t.keyScope == nil {
		t.keyScope = new(keyScope[K])
	}
	return t.keyScope.(*keyScope[K])
}

// WithKey returns a handler during which the task's keyed state knows the
// tuple's key. clone is for a key that the handler could change through its tuple.
//
//go:noinline
func WithKey[T, K any](t *Task, keyOf func(T) K, clone func(K, *wire.Copier) K, handler Handler[T]) Handler[T] {
	scope := keyScopeOf[K](t)
	if shared := keyOf; clone != nil {
		c := &copier[K]{site: &site{task: t, where: "copying a key"}, stream: Stream[K]{Copy: clone}}
		keyOf = func(tuple T) K {
			key, _, _ := c.copy(shared(tuple), false)
			return key
		}
	}
	return func(ctx context.Context, tuple T) error {
		scope.key, scope.active = keyOf(tuple), true
		scope.calls++
		err := handler(ctx, tuple)
		scope.active = false
		return err
	}
}

// Keyed is one task's share of a [KeyedState].
type Keyed[K, V any] struct {
	index     Index[K, V]
	scope     *keyScope[K]
	entries   slabs[K, V]
	removedIn uint64 // the call that last removed an entry
	state     KeyedState[K, V]
	site
	buffer  []byte
	decoder wire.Decoder
	decoded K // a field, because a local would escape
}

// KeyedOf returns the task's state of that name.
func KeyedOf[K, V any](t *Task, name string) *Keyed[K, V] { return t.state(name).(*Keyed[K, V]) }

func (k *Keyed[K, V]) buildIndex() {
	if k.state.Index != nil {
		k.index = k.state.Index(k.entries.live)
	} else {
		k.index = &encodedIndex[K, V]{site: &k.site, appendKey: k.state.Key.AppendKey}
	}
	k.index.Fill(&k.entries)
}

// Current returns the value for the key of the tuple being handled.
func (k *Keyed[K, V]) Current() *V {
	if !k.scope.active {
		panic("state " + k.state.Name + " has no current key: Current is only for the handler of a fields input")
	}
	k.sweepEarlierCalls()
	if value, _ := k.index.Find(k.scope.key); value != nil {
		return value
	}
	p := k.entries.add(k.detach(k.scope.key))
	k.index.Add(p)
	return k.entries.value(p)
}

// sweepEarlierCalls frees the entries that were removed before this call.
func (k *Keyed[K, V]) sweepEarlierCalls() {
	if len(k.entries.removed) > 0 && k.removedIn != k.scope.calls {
		k.entries.sweep()
	}
}

// detach copies a key, strings included: one cut from a long line would keep it all.
func (k *Keyed[K, V]) detach(key K) K {
	encoded, err := k.state.Key.Codec.Append(key, k.buffer)
	if err == nil {
		k.buffer = reusable(encoded)
		k.decoder.Reset(encoded)
		k.state.Key.Codec.Decode(&k.decoded, &k.decoder)
		err = k.decoder.Finish()
	}
	if err != nil {
		k.fail(err)
	}
	return k.decoded
}

// Lookup returns the value for a key, if it has one.
func (k *Keyed[K, V]) Lookup(key K) (*V, bool) {
	value, _ := k.index.Find(key)
	return value, value != nil
}

// All yields every key and its value.
func (k *Keyed[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for p := range k.entries.places() {
			if !yield(k.entries.key(p), k.entries.value(p)) {
				return
			}
		}
	}
}

// Delete removes a key.
func (k *Keyed[K, V]) Delete(key K) {
	value, p := k.index.Find(key)
	if value == nil {
		return
	}
	k.sweepEarlierCalls()
	k.index.Remove(p)
	k.entries.remove(p)
	k.removedIn = k.scope.calls
}

// Len returns the number of keys.
func (k *Keyed[K, V]) Len() int { return k.entries.live }

func (k *Keyed[K, V]) save(add func(checkpoint.Section)) (err error) {
	appendKey, appendValue := k.state.Key.Codec.Append, k.state.Codec.Append
	var data []byte
	k.entries.sweep()
	count, left := 0, k.entries.live
	for p := range k.entries.places() {
		if data == nil {
			data = make([]byte, 0, min(sectionBytes+sectionBytes/16, 32*min(left, sectionBytes)))
		}
		if data, err = appendKey(k.entries.key(p), data); err != nil {
			return err
		}
		if data, err = appendValue(*k.entries.value(p), data); err != nil {
			return err
		}
		if count, left = count+1, left-1; len(data) >= sectionBytes || left == 0 {
			add(checkpoint.Section{Kind: checkpoint.Keyed, Count: count, Data: data})
			data, count = nil, 0
		}
	}
	return nil
}
