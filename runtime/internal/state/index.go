package state

import "github.com/topoc-dev/topoc/internal/wire"

// An Index finds the entries of keyed state.
type Index[K, V any] interface {
	// Fill comes first. It adds the entries so far, and later ones are from the same slabs.
	Fill(*slabs[K, V])
	// Find returns nil for a key that has no entry.
	Find(K) (*V, place)
	Add(place)
	Remove(place)
}

// prefetchGroup is how many entries are read ahead at once, so that their cache misses overlap.
const prefetchGroup = 32

// A prefetcher is an [Index] that can get ready to remove some entries.
type prefetcher interface {
	prefetch(places *[prefetchGroup]place)
}

// An encodedIndex serves any key, by its key encoding.
type encodedIndex[K, V any] struct {
	fail      func(error)
	appendKey func([]byte, K) ([]byte, error)
	buffer    []byte
	entries   *slabs[K, V]
	places    map[string]place
}

func (x *encodedIndex[K, V]) encode(key K) []byte {
	encoded, err := x.appendKey(x.buffer, key)
	if err != nil {
		x.fail(err)
	}
	x.buffer = wire.Reusable(encoded)
	return encoded
}

func (x *encodedIndex[K, V]) Fill(entries *slabs[K, V]) {
	x.entries, x.places = entries, make(map[string]place, entries.live)
	for p := range entries.places() {
		x.Add(p)
	}
}

func (x *encodedIndex[K, V]) Find(key K) (*V, place) {
	p, ok := x.places[string(x.encode(key))]
	if !ok {
		return nil, p
	}
	return x.entries.value(p), p
}

func (x *encodedIndex[K, V]) Add(p place)    { x.places[string(x.encode(x.entries.key(p)))] = p }
func (x *encodedIndex[K, V]) Remove(p place) { delete(x.places, string(x.encode(x.entries.key(p)))) }
