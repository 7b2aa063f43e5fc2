package state

import (
	"hash/maphash"
	"iter"

	"github.com/topoc-dev/topoc/internal/wire"
)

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

// slotsOf yields a slot for each entry.
func slotsOf[K, V any](entries *slabs[K, V], slotFor func(place) slot) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for p := range entries.places() {
			if !yield(slotFor(p)) {
				return
			}
		}
	}
}

// An encodedIndex serves any key, by its key encoding.
type encodedIndex[K, V any] struct {
	table     slotTable
	seed      maphash.Seed
	fail      func(error)
	appendKey func([]byte, K) ([]byte, error)
	buffer    []byte
	entries   *slabs[K, V]
}

func (x *encodedIndex[K, V]) encode(key K) ([]byte, tag) {
	encoded, err := x.appendKey(x.buffer, key)
	if err != nil {
		x.fail(err)
	}
	x.buffer = wire.Reusable(encoded)
	return encoded, tag(maphash.Bytes(x.seed, encoded)) | isHash
}

// enter keeps the encoding of an entry's key, and returns its slot.
func (x *encodedIndex[K, V]) enter(p place) slot {
	slab := &x.entries.slabs[p.slab]
	if slab.encodings == nil {
		slab.encodings = make([]string, len(slab.keys))
	}
	encoded, t := x.encode(slab.keys[p.offset])
	slab.encodings[p.offset] = string(encoded)
	return slot{t, p}
}

func (x *encodedIndex[K, V]) Fill(entries *slabs[K, V]) {
	x.entries, x.table, x.seed = entries, newSlotTable(entries.live), maphash.MakeSeed()
	x.table.fill(slotsOf(entries, x.enter))
}

func (x *encodedIndex[K, V]) Find(key K) (*V, place) {
	encoded, t := x.encode(key)
	hash := x.table.hash(t)
	for slots := x.table.slotsFor(hash); ; hash++ {
		switch s := slots[hash&uint64(len(slots)-1)]; {
		case s.tag == t && x.entries.slabs[s.slab].encodings[s.offset] == string(encoded):
			return x.entries.value(s.place), s.place
		case s.tag == noKey:
			return nil, place{}
		}
	}
}

func (x *encodedIndex[K, V]) Add(p place) { x.table.add(x.enter(p)) }

func (x *encodedIndex[K, V]) Remove(p place) {
	encoded := &x.entries.slabs[p.slab].encodings[p.offset]
	x.table.remove(slot{tag(maphash.String(x.seed, *encoded)) | isHash, p})
	*encoded = ""
}
