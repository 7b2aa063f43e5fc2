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

// Keyed is one task's share of a keyed state. Whatever hands out a *V takes the value to have changed.
type Keyed[K, V any] struct {
	scope     *Scope[K]
	renewals  *renewals[K] // nil without a ttl
	store     store[K, V]
	removedIn uint64 // the call that last removed an entry
	wantsTidy bool
	askToTidy func()
}

// NewKeyed returns an empty state. fail gets the errors of a key's serializer.
// askToTidy is to have [Keyed.Tidy] called soon.
func NewKeyed[K, V any](spec Spec[K, V], scope *Scope[K], fail func(error), askToTidy func()) *Keyed[K, V] {
	k := &Keyed[K, V]{scope: scope, askToTidy: askToTidy}
	if spec.Now != nil {
		k.renewals = newRenewals[K](spec.TTL, spec.Now)
	}
	k.store.init(spec, fail)
	return k
}

// Current returns the value for the key of the tuple being handled.
func (k *Keyed[K, V]) Current() *V {
	if !k.scope.active {
		panic("state " + k.store.spec.Name + " has no current key: Current is only for the handler of a fields input")
	}
	if k.store.entries.removed.len > 0 {
		k.sweepEarlierCalls()
	}
	value, p := k.store.index.Find(k.scope.key)
	if value == nil {
		return k.addCurrent()
	}
	if !k.store.changes.isTouched(p) {
		k.store.changes.touchAnew(p)
	}
	if k.renewals != nil {
		k.renew(p)
	}
	return value
}

func (k *Keyed[K, V]) addCurrent() *V {
	p := k.store.add(k.scope.key)
	if k.renewals != nil {
		k.renewals.add(p, len(k.store.entries.slabs[p.slab].keys))
	}
	return k.store.entries.value(p)
}

// sweepEarlierCalls frees the entries that were removed before this call.
func (k *Keyed[K, V]) sweepEarlierCalls() {
	if k.removedIn != k.scope.calls {
		k.store.entries.sweep()
	}
}

// Lookup returns the value for a key, if it has one.
func (k *Keyed[K, V]) Lookup(key K) (*V, bool) {
	value, p := k.store.index.Find(key)
	if value != nil {
		k.store.changes.touch(p)
	}
	return value, value != nil
}

// All yields every key and its value.
func (k *Keyed[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		for p := range k.store.entries.places() {
			if k.store.changes.touch(p); !yield(k.store.entries.key(p), k.store.entries.value(p)) {
				return
			}
		}
	}
}

// manyRemoved entries are worth a Tidy, in case no later call sweeps them.
const manyRemoved = 16

// Delete removes a key.
func (k *Keyed[K, V]) Delete(key K) {
	value, p := k.store.index.Find(key)
	if value == nil {
		return
	}
	k.sweepEarlierCalls()
	if k.renewals != nil {
		k.renewals.remove(p, k.store.entries.key(p))
	}
	k.store.remove(p)
	k.removedIn = k.scope.calls
	if entries := &k.store.entries; !k.wantsTidy && (entries.removed.len >= manyRemoved || entries.isSparse()) {
		k.wantsTidy = true
		k.askToTidy()
	}
}

// Tidy gives back the memory of keys that have gone, at a cost in proportion to
// their number. It moves other entries, so no call may be holding a *V.
func (k *Keyed[K, V]) Tidy() {
	k.wantsTidy = false
	k.store.entries.sweep()
	switch r := k.renewals; {
	case !k.store.entries.isSparse():
	case r == nil:
		k.store.shrink(func(_, _ place) {})
	default:
		k.store.shrink(r.move)
		r.truncate(len(k.store.entries.slabs))
	}
	if r := k.renewals; r != nil && len(r.behind) > 2*k.Len()+spareReminders {
		k.linkRenewals()
	}
}

// Len returns the number of keys.
func (k *Keyed[K, V]) Len() int { return k.store.entries.live }
