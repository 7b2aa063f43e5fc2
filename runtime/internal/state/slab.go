package state

import (
	"iter"
	"slices"
	"unsafe"
)

// maxSlabBytes is about the size of a slab, once there are many entries.
const maxSlabBytes = 128 << 10

// A place says where an entry is in its slabs.
type place struct{ slab, offset uint32 }

func (p place) ref() uint64    { return uint64(p.slab)<<32 | uint64(p.offset) }
func placeOf(ref uint64) place { return place{uint32(ref >> 32), uint32(ref)} }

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
	// discarded places are used only once the free ones are. So after a trim, new
	// entries gather in the first slabs, and the others can empty.
	discarded []place
	vacant    []uint32 // the slabs that trim has given back
	ended     int      // entries, since the last trim
}

func (s *slabs[K, V]) key(p place) K    { return s.slabs[p.slab].keys[p.offset] }
func (s *slabs[K, V]) value(p place) *V { return &s.slabs[p.slab].values[p.offset] }

// add makes an entry with the zero value.
func (s *slabs[K, V]) add(key K) (p place) {
	if len(s.free) == 0 && len(s.discarded) > 0 {
		s.free, s.discarded = s.discarded, s.free
	}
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
		fresh := slab[K, V]{make([]V, size), make([]K, size), make([]bool, 0, size)}
		if len(s.vacant) > 0 {
			return s.fillVacancy(fresh)
		}
		s.slabs, last = append(s.slabs, fresh), last+1
	}
	s.slabs[last].live = append(s.slabs[last].live, false)
	return place{uint32(last), uint32(len(s.slabs[last].live) - 1)}
}

// fillVacancy returns the first place of a new slab, and makes the others free.
func (s *slabs[K, V]) fillVacancy(fresh slab[K, V]) place {
	i := s.vacant[len(s.vacant)-1]
	fresh.live = fresh.live[:len(fresh.keys)]
	s.slabs[i], s.vacant = fresh, s.vacant[:len(s.vacant)-1]
	for j := len(fresh.keys) - 1; j > 0; j-- {
		s.free = append(s.free, place{i, uint32(j)})
	}
	return place{i, 0}
}

func (s *slabs[K, V]) remove(p place) {
	s.slabs[p.slab].live[p.offset] = false
	s.live, s.ended = s.live-1, s.ended+1
	s.removed = append(s.removed, p)
}

// sweep frees the removed entries.
func (s *slabs[K, V]) sweep() {
	for _, p := range s.removed {
		s.slabs[p.slab].keys[p.offset], *s.value(p) = *new(K), *new(V)
	}
	s.free, s.removed = append(s.free, s.removed...), s.removed[:0]
}

// discard removes and frees an entry whose value no call can be using.
func (s *slabs[K, V]) discard(p place) {
	slab := &s.slabs[p.slab]
	slab.live[p.offset], slab.keys[p.offset], slab.values[p.offset] = false, *new(K), *new(V)
	s.live, s.ended, s.discarded = s.live-1, s.ended+1, append(s.discarded, p)
}

// unused returns the number of places that are ready for new entries.
func (s *slabs[K, V]) unused() int { return len(s.free) + len(s.discarded) }

// isWorthTrimming reports whether most places are free, and enough have become so to pay for a trim.
func (s *slabs[K, V]) isWorthTrimming() bool {
	const spare = 4096
	return s.unused() > 3*s.live+spare && s.ended >= s.unused()/2
}

// trim follows a sweep. It gives back the slabs that have no entry, and tells dropped of each.
func (s *slabs[K, V]) trim(dropped func(slab int)) {
	s.free, s.removed, s.discarded, s.vacant, s.ended = nil, nil, nil, nil, 0
	for i, old := range slices.Backward(s.slabs) {
		if !slices.Contains(old.live, true) {
			s.slabs[i], s.vacant = slab[K, V]{}, append(s.vacant, uint32(i))
			dropped(i)
			continue
		}
		for j, live := range slices.Backward(old.live) {
			if !live {
				s.free = append(s.free, place{uint32(i), uint32(j)})
			}
		}
	}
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
