package engine

import (
	"context"
	"fmt"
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
	k.reserve(0)
	return k
}

// restore gives each key to the task that a fields grouping sends it to now.
func (s KeyedState[K, V]) restore(tasks []*Task, index int, sections []checkpoint.Section) error {
	keys := 0
	for _, section := range sections {
		keys += min(section.Count, len(section.Data))
	}
	owners := make([]*Keyed[K, V], len(tasks))
	for i, t := range tasks {
		owners[i] = t.states[index].(*Keyed[K, V])
		owners[i].reserve(keys / len(tasks) * 33 / 32)
	}
	var d wire.Decoder
	var encoded []byte
	for _, section := range sections {
		d.Reset(section.Data)
		for n := 0; n < section.Count && d.Err() == nil; n++ {
			e := new(entry[K, V])
			s.Key.Codec.Decode(&e.key, &d)
			s.Codec.Decode(&e.value, &d)
			var err error
			if encoded, err = s.Key.AppendKey(encoded[:0], e.key); err != nil {
				return err
			}
			owners[TaskIndex(xxh3.Hash(encoded), len(owners))].add(e)
		}
		if err := d.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// A keyScope holds the key of the tuple that a task is handling.
type keyScope[K any] struct {
	_      cacheLinePad
	key    K
	active bool
	_      cacheLinePad
}

// A scopeSlot is a [*keyScope] of any key type.
type scopeSlot interface{ leave() }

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
		err := handler(ctx, tuple)
		scope.active = false
		return err
	}
}

// Keyed is one task's share of a [KeyedState].
type Keyed[K, V any] struct {
	index Index[K, V]
	scope *keyScope[K]
	// entries repeats the index in about the order of allocation, which a
	// snapshot reads many times faster.
	entries []*entry[K, V]
	state   KeyedState[K, V]
	site
	buffer  []byte
	decoder wire.Decoder
}

type entry[K, V any] struct {
	key      K
	value    V
	position int // in Keyed.entries
}

// KeyedOf returns the task's state of that name.
func KeyedOf[K, V any](t *Task, name string) *Keyed[K, V] { return t.state(name).(*Keyed[K, V]) }

// reserve empties k, and makes room for about size keys.
func (k *Keyed[K, V]) reserve(size int) {
	k.entries = make([]*entry[K, V], 0, size)
	if k.state.Index != nil {
		k.index = k.state.Index(size)
	} else {
		k.index = &encodedIndex[K, V]{site: &k.site, appendKey: k.state.Key.AppendKey, entries: make(map[string]*entry[K, V], size)}
	}
}

// Current returns the value for the key of the tuple being handled.
func (k *Keyed[K, V]) Current() *V {
	if !k.scope.active {
		panic(fmt.Sprintf("state %s has no current key: Current is only for the handler of a fields input", k.state.Name))
	}
	e := k.index.find(k.scope.key)
	if e == nil {
		e = new(entry[K, V])
		k.detach(&e.key, k.scope.key)
		k.add(e)
	}
	return &e.value
}

// detach copies a key, strings included: one cut from a long line would keep it all.
func (k *Keyed[K, V]) detach(dst *K, key K) {
	encoded, err := k.state.Key.Codec.Append(key, k.buffer)
	if err == nil {
		k.buffer, k.decoder = reusable(encoded), wire.Decoder{}
		k.decoder.Reset(encoded)
		k.state.Key.Codec.Decode(dst, &k.decoder)
		err = k.decoder.Finish()
	}
	if err != nil {
		k.fail(err)
	}
}

func (k *Keyed[K, V]) add(e *entry[K, V]) {
	e.position, k.entries = len(k.entries), append(k.entries, e)
	k.index.add(e)
}

// Lookup returns the value for a key, if it has one.
func (k *Keyed[K, V]) Lookup(key K) (*V, bool) {
	if e := k.index.find(key); e != nil {
		return &e.value, true
	}
	return nil, false
}

// All yields every key and its value.
func (k *Keyed[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for e := range k.index.all() {
			if !yield(e.key, &e.value) {
				return
			}
		}
	}
}

// Delete removes a key.
func (k *Keyed[K, V]) Delete(key K) {
	e := k.index.find(key)
	if e == nil {
		return
	}
	k.index.remove(key)
	last := len(k.entries) - 1
	k.entries[e.position], k.entries[last].position = k.entries[last], e.position
	k.entries[last] = nil
	k.entries = k.entries[:last]
}

// Len returns the number of keys.
func (k *Keyed[K, V]) Len() int { return len(k.entries) }

func (k *Keyed[K, V]) save(add func(checkpoint.Section)) (err error) {
	appendKey, appendValue := k.state.Key.Codec.Append, k.state.Codec.Append
	var data []byte
	first := 0
	for i, e := range k.entries {
		if data == nil {
			data = make([]byte, 0, min(sectionBytes+sectionBytes/16, 32*(len(k.entries)-i)))
		}
		if data, err = appendKey(e.key, data); err != nil {
			return err
		}
		if data, err = appendValue(e.value, data); err != nil {
			return err
		}
		if len(data) >= sectionBytes || i == len(k.entries)-1 {
			add(checkpoint.Section{Kind: checkpoint.Keyed, Count: i + 1 - first, Data: data})
			data, first = nil, i+1
		}
	}
	return nil
}
