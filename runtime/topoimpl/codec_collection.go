package topoimpl

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/topoc-dev/topoc/internal/wire"
)

// mapOverhead is about what a map takes before it has entries.
const mapOverhead = 48

// MakeList reads the count of a list whose elements take at least size bytes
// each, and returns that many zero elements for the caller to read into.
func MakeList[E any](d *Decoder, size int) []E {
	n, ok := d.Count(size)
	if !ok {
		return nil
	}
	return make([]E, n)
}

// ReadList reads a list whose elements may be far larger in memory than their
// size bytes of input. The list grows only as elements prove to be there.
func ReadList[E any](d *Decoder, size int, read func() E) []E {
	n, ok := d.Count(size)
	if !ok {
		return nil
	}
	const trusted = 64 // bytes of memory for each byte of input
	list := make([]E, 0, min(uint64(n), uint64(n*size)*trusted/uint64(max(1, sizeOf[E]()))))
	for len(list) < n && d.Err() == nil {
		list = append(list, read())
	}
	return slices.Clip(list)
}

// ReadMap reads a map whose entries take at least size bytes each.
func ReadMap[K cmp.Ordered, V any](d *Decoder, size int, read func() (K, V)) map[K]V {
	return readMap(d, size, cmp.Less[K], read)
}

// ReadBoolMap is [ReadMap] for boolean keys.
func ReadBoolMap[V any](d *Decoder, size int, read func() (bool, V)) map[bool]V {
	return readMap(d, size, func(a, b bool) bool { return !a && b }, read)
}

func readMap[K comparable, V any](d *Decoder, size int, less func(K, K) bool, read func() (K, V)) map[K]V {
	n, ok := d.Count(size)
	if !ok {
		return nil
	}
	m := make(map[K]V, entriesToTrust[K, V](n))
	var last K
	for i := range n {
		k, v := read()
		if i > 0 && !less(last, k) {
			d.Fail(wire.ErrKeyOrder)
		}
		if d.Err() != nil {
			return nil
		}
		m[k], last = v, k
	}
	return m
}

// entriesToTrust returns how many of a map's n entries to allocate before any has been read.
func entriesToTrust[K, V any](n int) int {
	const trustedEntries, trustedBytes = 1024, 256 << 10
	return min(n, trustedEntries, trustedBytes/max(1, sizeOf[K]()+sizeOf[V]()))
}

// SortedKeys returns m's keys in ascending order.
func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K {
	keys := make([]K, 0, len(m))
	for k := range m {
		keys = append(keys, k)
	}
	slices.Sort(keys)
	return keys
}

// SortedBoolKeys returns m's keys, false first.
func SortedBoolKeys[V any](m map[bool]V) []bool {
	keys := make([]bool, 0, 2)
	for _, k := range [...]bool{false, true} {
		if _, ok := m[k]; ok {
			keys = append(keys, k)
		}
	}
	return keys
}

// ClonePointer returns a pointer to a shallow copy of *p, or nil if p is nil.
func ClonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	v := *p
	return &v
}

// ListSize returns the memory that s's elements take, without what they point to.
func ListSize[E any](s []E) int { return len(s) * sizeOf[E]() }

// MapSize estimates the memory that m takes, without what its entries point to.
func MapSize[K comparable, V any](m map[K]V) int {
	if m == nil {
		return 0
	}
	return mapOverhead + len(m)*(sizeOf[K]()+sizeOf[V]())
}

// PointerSize returns the memory that *p takes, without what it points to.
func PointerSize[T any](p *T) int {
	if p == nil {
		return 0
	}
	return sizeOf[T]()
}

func sizeOf[T any]() int {
	var p *T
	return int(unsafe.Sizeof(*p))
}
