package engine

import (
	"iter"
	"unsafe"
)

// maxSlabBytes is about the size of a slab, once there are many entries.
const maxSlabBytes = 64 << 10

type entry[K, V any] struct {
	key   K
	value V
	live  bool
	// Where it is in its slabs. A struct of these two would add padding.
	offset uint16
	slab   uint32
}

// slabs holds the entries of one task's keyed state, which never move. Allocated
// one by one, they would share cache lines with another task's, and a snapshot
// could not read them in order.
type slabs[K, V any] struct {
	slabs [][]entry[K, V]
	free  []*entry[K, V]
	// removed entries stay intact until the call that removed them has
	// returned, since it may still use their values.
	removed []*entry[K, V]
	live    int
}

func (s *slabs[K, V]) allocate() (e *entry[K, V]) {
	if n := len(s.free); n > 0 {
		e, s.free = s.free[n-1], s.free[:n-1]
	} else {
		last := len(s.slabs) - 1
		if last < 0 || len(s.slabs[last]) == cap(s.slabs[last]) {
			size := max(min(max(s.live, 16), maxSlabBytes/int(unsafe.Sizeof(*e))), 1)
			s.slabs, last = append(s.slabs, make([]entry[K, V], 0, size)), last+1
		}
		n := len(s.slabs[last])
		s.slabs[last] = s.slabs[last][:n+1]
		e = &s.slabs[last][n]
		e.slab, e.offset = uint32(last), uint16(n)
	}
	e.live = true
	s.live++
	return e
}

func (s *slabs[K, V]) remove(e *entry[K, V]) {
	e.live = false
	s.live--
	s.removed = append(s.removed, e)
}

// sweep frees the removed entries.
func (s *slabs[K, V]) sweep() {
	for _, e := range s.removed {
		*e = entry[K, V]{slab: e.slab, offset: e.offset}
	}
	s.free, s.removed = append(s.free, s.removed...), s.removed[:0]
}

func (s *slabs[K, V]) all() iter.Seq[*entry[K, V]] {
	return func(yield func(*entry[K, V]) bool) {
		for _, slab := range s.slabs {
			for i := range slab {
				if slab[i].live && !yield(&slab[i]) {
					return
				}
			}
		}
	}
}
