package topoimpl

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// CompareBools puts false before true.
func CompareBools(a, b bool) int { return int(BoolByte(a)) - int(BoolByte(b)) }

// CompareOptionals puts nil first, and leaves the rest to compare.
func CompareOptionals[T any](a, b *T, compare func(a, b *T) int) int {
	if a == nil || b == nil {
		return CompareBools(a != nil, b != nil)
	}
	return compare(a, b)
}

// CompareMaps orders maps as the lists of their entries, sorted by key.
func CompareMaps[K cmp.Ordered, V any](a, b map[K]V, compare func(a, b V) int) int {
	return slices.CompareFunc(SortedKeys(a), SortedKeys(b), func(i, j K) int {
		if i != j {
			return cmp.Compare(i, j)
		}
		return compare(a[i], b[j])
	})
}

// CompareBoolMaps is [CompareMaps] for boolean keys.
func CompareBoolMaps[V any](a, b map[bool]V, compare func(a, b V) int) int {
	return slices.CompareFunc(SortedBoolKeys(a), SortedBoolKeys(b), func(i, j bool) int {
		if i != j {
			return CompareBools(i, j)
		}
		return compare(a[i], b[j])
	})
}

// CompareCustom orders two custom values by their serialized bytes. Those that
// cannot be serialized come first: the error is for whoever encodes them.
func CompareCustom(a, b AppendFunc) int {
	x, errX := a(nil)
	y, errY := b(nil)
	if errX != nil || errY != nil {
		return CompareBools(errX == nil, errY == nil)
	}
	return bytes.Compare(x, y)
}

// CompareFailed orders failures by their tuples, and then by their errors and attempts.
func CompareFailed[T any](compare func(a, b *T) int) func(a, b *topo.Failed[T]) int {
	return func(a, b *topo.Failed[T]) int {
		return cmp.Or(compare(&a.Tuple, &b.Tuple), strings.Compare(a.Err, b.Err), cmp.Compare(a.Attempts, b.Attempts))
	}
}
