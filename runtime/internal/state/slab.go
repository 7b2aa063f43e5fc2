package state

import (
	"iter"
	"unsafe"
)

// maxSlabBytes is about the size of a slab, once there are many entries.
const maxSlabBytes = 128 << 10

// A place says where an entry is in its slabs.
type place struct{ slab, offset uint32 }

// A slab keeps values apart from keys. Only they are written, and so only they
// have to follow a task from core to core.
type slab[K, V any] struct {
	values []V
	keys   []K
	live   []bool // as long as the part in use
}

// slabs holds the entries of one task's keyed state, which never move. Allocated
// one by one, they would share cache lines with another task's, and a snapshot
// could not read them in order.
type slabs[K, V any] struct {
	slabs []slab[K, V]
	free  []place
	// removed entries stay intact until the call that removed them has
	// returned, since it may still use their values.
	removed []place
	live    int
}

func (s *slabs[K, V]) key(p place) K    { return s.slabs[p.slab].keys[p.offset] }
func (s *slabs[K, V]) value(p place) *V { return &s.slabs[p.slab].values[p.offset] }

// add makes an entry with the zero value.
func (s *slabs[K, V]) add(key K) (p place) {
	if n := len(s.free); n > 0 {
		p, s.free = s.free[n-1], s.free[:n-1]
	} else {
		p = s.extend()
	}
	s.slabs[p.slab].keys[p.offset], s.slabs[p.slab].live[p.offset] = key, true
	s.live++
	return p
}

func (s *slabs[K, V]) extend() place {
	last := len(s.slabs) - 1
	if last < 0 || len(s.slabs[last].live) == len(s.slabs[last].keys) {
		entryBytes := int(unsafe.Sizeof(*new(K))+unsafe.Sizeof(*new(V))) + 1
		size := max(min(max(s.live, 64), maxSlabBytes/entryBytes), 1)
		s.slabs, last = append(s.slabs, slab[K, V]{make([]V, size), make([]K, size), make([]bool, 0, size)}), last+1
	}
	s.slabs[last].live = append(s.slabs[last].live, false)
	return place{uint32(last), uint32(len(s.slabs[last].live) - 1)}
}

func (s *slabs[K, V]) remove(p place) {
	s.slabs[p.slab].live[p.offset] = false
	s.live--
	s.removed = append(s.removed, p)
}

// sweep frees the removed entries.
func (s *slabs[K, V]) sweep() {
	for _, p := range s.removed {
		s.slabs[p.slab].keys[p.offset], *s.value(p) = *new(K), *new(V)
	}
	s.free, s.removed = append(s.free, s.removed...), s.removed[:0]
}

func (s *slabs[K, V]) places() iter.Seq[place] {
	return func(yield func(place) bool) {
		for i, slab := range s.slabs {
			for j, live := range slab.live {
				if live && !yield(place{uint32(i), uint32(j)}) {
					return
				}
			}
		}
	}
}
