package state

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"
)

// A slab has at most so many entries, and unless that is one, so many bytes.
const maxSlabEntries, maxSlabBytes = 64 * 64, 256 << 10

// A place says where an entry is in its slabs.
type place struct{ slab, offset uint32 }

func (p place) ref() uint64    { return uint64(p.slab)<<32 | uint64(p.offset) }
func placeOf(ref uint64) place { return place{uint32(ref >> 32), uint32(ref)} }

// word and bit find a place in a set that has a bit for each place of its slab.
func (p place) word() uint32 { return p.offset / 64 % 64 }
func (p place) bit() uint64  { return 1 << (p.offset % 64) }

// placeAt returns the place of the lowest bit in one word of such a set.
func placeAt(slab, word int, set uint64) place {
	return place{uint32(slab), uint32(64*word + bits.TrailingZeros64(set))}
}

// A slab keeps values apart from keys. Only they are written, and so only they
// have to follow a task from core to core.
type slab[K, V any] struct {
	values []V
	keys   []K
	*occupancy
}

// An occupancy says which places of a slab have entries.
type occupancy struct {
	encodings []string // of the keys, where an [encodedIndex] has put them
	taken     int
	firstFree uint32 // no word before this one has a free place
	// A place is taken and not live while its entry has been removed, and not swept.
	words [64]struct{ taken, live uint64 }
}

// slabs holds the entries of one task's keyed state, which only shrink moves.
// Allocated one by one, they would share cache lines with another task's, and
// a snapshot could not read them in order.
type slabs[K, V any] struct {
	slabs []slab[K, V]
	roomy []uint32 // the slabs that have a free place
	// removed entries stay intact until the call that removed them has
	// returned, since it may still use their values.
	removed  pile[place]
	live     int
	capacity int
}

func (s *slabs[K, V]) key(p place) K    { return s.slabs[p.slab].keys[p.offset] }
func (s *slabs[K, V]) value(p place) *V { return &s.slabs[p.slab].values[p.offset] }

// add makes an entry with the zero value.
func (s *slabs[K, V]) add(key K) place {
	if len(s.roomy) == 0 {
		s.extend()
	}
	i := s.roomy[len(s.roomy)-1]
	slab := &s.slabs[i]
	for ^slab.words[slab.firstFree].taken == 0 {
		slab.firstFree++
	}
	w := &slab.words[slab.firstFree]
	p := placeAt(int(i), int(slab.firstFree), ^w.taken)
	w.taken, w.live, slab.keys[p.offset] = w.taken|p.bit(), w.live|p.bit(), key
	if slab.taken++; slab.taken == len(slab.keys) {
		s.roomy = s.roomy[:len(s.roomy)-1]
	}
	s.live++
	return p
}

// fullSize returns the size of a slab once there are many. As a power of two,
// it loses little to the allocator's rounding.
func (*slabs[K, V]) fullSize() int {
	fit := maxSlabBytes / max(unsafe.Sizeof(*new(K))+unsafe.Sizeof(*new(V)), 1)
	return min(1<<bits.Len(uint(fit/2)), maxSlabEntries)
}

func (s *slabs[K, V]) extend() {
	size := min(max(s.capacity, 64), s.fullSize())
	s.roomy = append(s.roomy, uint32(len(s.slabs)))
	s.slabs = append(s.slabs, slab[K, V]{make([]V, size), make([]K, size), new(occupancy)})
	s.capacity += size
}

// remove ends an entry, and leaves it for sweep to free.
func (s *slabs[K, V]) remove(p place) {
	s.end(p)
	s.removed.push(p)
}

// discard ends and frees an entry whose value no call can be using.
func (s *slabs[K, V]) discard(p place) {
	s.end(p)
	s.free(p)
}

func (s *slabs[K, V]) end(p place) {
	s.slabs[p.slab].words[p.word()].live &^= p.bit()
	s.live--
}

func (s *slabs[K, V]) free(p place) {
	slab := &s.slabs[p.slab]
	if slab.taken == len(slab.keys) {
		s.roomy = append(s.roomy, p.slab)
	}
	slab.keys[p.offset], slab.values[p.offset] = *new(K), *new(V)
	slab.words[p.word()].taken &^= p.bit()
	slab.taken, slab.firstFree = slab.taken-1, min(slab.firstFree, p.word())
}

// sweep frees the removed entries.
func (s *slabs[K, V]) sweep() {
	for p := range s.removed.all() {
		s.free(p)
	}
	s.removed.empty(0)
}

// enough returns how many places to keep. With room for eight times the entries,
// there is about one move for each seven removals, and a steady size makes none.
func (s *slabs[K, V]) enough() int { return 8*s.live + s.fullSize()/4 + 1 }

// isSparse reports whether shrink would give a slab back.
func (s *slabs[K, V]) isSparse() bool {
	return len(s.slabs) > 0 && s.capacity-len(s.slabs[len(s.slabs)-1].keys) >= s.enough()
}

// shrink follows a sweep. It gives back the last slabs, while the others are
// enough. moved hears of each entry that it copies out, while both are intact.
func (s *slabs[K, V]) shrink(moved func(from, to place)) {
	kept := len(s.slabs)
	for ; kept > 0 && s.capacity-len(s.slabs[kept-1].keys) >= s.enough(); kept-- {
		s.capacity -= len(s.slabs[kept-1].keys)
	}
	s.roomy = slices.DeleteFunc(s.roomy, func(i uint32) bool { return int(i) >= kept })
	for from := range s.placesFrom(kept) {
		to := s.add(s.key(from))
		*s.value(to) = *s.value(from)
		s.end(from)
		moved(from, to)
	}
	s.slabs = slices.Delete(s.slabs, kept, len(s.slabs))
}

// has reports whether a place, whose slab may have been given back, has an entry.
func (s *slabs[K, V]) has(p place) bool {
	return int(p.slab) < len(s.slabs) && s.slabs[p.slab].words[p.word()].live&p.bit() != 0
}

// places yields the live entries. The loop may remove any of them.
func (s *slabs[K, V]) places() iter.Seq[place] { return s.placesFrom(0) }

func (s *slabs[K, V]) placesFrom(first int) iter.Seq[place] {
	return func(yield func(place) bool) {
		for i, end := first, len(s.slabs); i < min(end, len(s.slabs)); i++ {
			words := s.slabs[i].words[:(len(s.slabs[i].keys)+63)/64]
			for w := range words {
				for left := words[w].live; left != 0; left &= (left - 1) & words[w].live {
					if !yield(placeAt(i, w, left)) {
						return
					}
				}
			}
		}
	}
}
