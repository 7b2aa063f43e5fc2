package state

import (
	"iter"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A Codec writes and reads a type in the tuple format.
type Codec[T any] struct {
	Append func(T, []byte) ([]byte, error)
	Decode func(*T, *wire.Decoder)
}

// A Spec describes one keyed state.
type Spec[K, V any] struct {
	Name  string
	Key   Codec[K]
	Value Codec[V]
	// AppendKey adds the encoding that groupings hash. Keys are equal when it is.
	AppendKey func([]byte, K) ([]byte, error)
	// NewIndex is [NativeIndex] where that applies, and otherwise nil.
	NewIndex func(size int) Index[K, V]
	// TTL is how long a key outlives the last call of Current for it, by the clock
	// Now. That is nil without a ttl, and says [math.MinInt64] while it has no time.
	TTL int64
	Now func() int64
}

// Keyed is one task's share of a keyed state.
type Keyed[K, V any] struct {
	current   Index[K, V] // for Current: index, but with a ttl it also renews
	index     Index[K, V]
	scope     *Scope[K]
	entries   slabs[K, V]
	removedIn uint64    // the call that last removed an entry
	renewals  *renewals // nil without a ttl
	spec      Spec[K, V]
	fail      func(error)
	buffer    []byte
	decoder   wire.Decoder
	decoded   K // a field, because a local would escape
}

// NewKeyed returns an empty state. fail gets the errors of a key's serializer.
func NewKeyed[K, V any](spec Spec[K, V], scope *Scope[K], fail func(error)) *Keyed[K, V] {
	k := &Keyed[K, V]{spec: spec, scope: scope, fail: fail}
	if spec.Now != nil {
		k.renewals = newRenewals(spec.TTL, spec.Now)
	}
	k.buildIndex()
	return k
}

func (k *Keyed[K, V]) buildIndex() {
	if k.spec.NewIndex != nil {
		k.index = k.spec.NewIndex(k.entries.live)
	} else {
		k.index = &encodedIndex[K, V]{fail: k.fail, appendKey: k.spec.AppendKey}
	}
	k.index.Fill(&k.entries)
	if k.current = k.index; k.renewals != nil {
		k.current = &renewingIndex[K, V]{k.index, &k.entries, k.renewals}
	}
}

// Current returns the value for the key of the tuple being handled.
func (k *Keyed[K, V]) Current() *V {
	if !k.scope.active {
		panic("state " + k.spec.Name + " has no current key: Current is only for the handler of a fields input")
	}
	if len(k.entries.removed) > 0 {
		k.sweepEarlierCalls()
	}
	if value, _ := k.current.Find(k.scope.key); value != nil {
		return value
	}
	p := k.entries.add(k.detach(k.scope.key))
	k.current.Add(p)
	return k.entries.value(p)
}

// sweepEarlierCalls frees the entries that were removed before this call.
func (k *Keyed[K, V]) sweepEarlierCalls() {
	if k.removedIn != k.scope.calls {
		k.entries.sweep()
	}
}

// detach copies a key, strings included: one cut from a long line would keep it all.
func (k *Keyed[K, V]) detach(key K) K {
	encoded, err := k.spec.Key.Append(key, k.buffer)
	if err == nil {
		k.buffer = wire.Reusable(encoded)
		k.decoder.Reset(encoded)
		k.spec.Key.Decode(&k.decoded, &k.decoder)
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
	if k.renewals != nil {
		k.renewals.unlink(p)
	}
	k.index.Remove(p)
	k.entries.remove(p)
	k.removedIn = k.scope.calls
}

// Len returns the number of keys.
func (k *Keyed[K, V]) Len() int { return k.entries.live }
