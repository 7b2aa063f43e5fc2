package topoimpl

import "maps"

// A Set holds the values of a distinct. Each has the count 1, except in the
// running sets of a [SlidingDistinct].
type Set[K comparable] map[K]int32

// Add includes a value.
func (s *Set[K]) Add(v K) {
	if *s == nil {
		*s = Set[K]{}
	}
	(*s)[v] = 1
}

// Merge includes the values of other.
func (s *Set[K]) Merge(other Set[K]) {
	if *s == nil {
		*s = maps.Clone(other)
		return
	}
	maps.Copy(*s, other)
}

// Count adds change to the count of each value of other, and drops those that reach zero.
func (s *Set[K]) Count(other Set[K], change int32) {
	if *s == nil && len(other) > 0 {
		*s = make(Set[K], len(other))
	}
	counts := *s
	for v := range other {
		if change < 0 && counts[v] == -change {
			delete(counts, v)
		} else {
			counts[v] += change
		}
	}
}

// ReadSet reads a list of values that take at least size bytes each.
func ReadSet[K comparable](d *Decoder, size int, read func() K) Set[K] {
	n, ok := d.Count(size)
	if !ok {
		return nil
	}
	const trusted = 1024 // values to allocate before any has been read
	s := make(Set[K], min(n, trusted))
	for ; n > 0 && d.Err() == nil; n-- {
		s[read()] = 1
	}
	return s
}
