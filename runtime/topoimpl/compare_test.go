package topoimpl

import (
	"cmp"
	"errors"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// ascends checks compare on every pair of values, which are in strict order.
func ascends[T any](t *testing.T, compare func(a, b T) int, values ...T) {
	t.Helper()
	for i, a := range values {
		for j, b := range values {
			if got := compare(a, b); cmp.Compare(got, 0) != cmp.Compare(i, j) {
				t.Errorf("values %d and %d, %v and %v, compare as %d", i, j, a, b, got)
			}
		}
	}
}

func comparePointees(a, b *int) int { return cmp.Compare(*a, *b) }

func TestCompareBools(t *testing.T) { ascends(t, CompareBools, false, true) }

func TestCompareOptionals(t *testing.T) {
	ascends(t, func(a, b *int) int { return CompareOptionals(a, b, comparePointees) }, nil, new(-1), new(0))
}

func TestCompareMaps(t *testing.T) {
	type words = map[string]int
	ascends(t, func(a, b words) int { return CompareMaps(a, b, cmp.Compare) },
		nil, words{"a": 1}, words{"a": 1, "b": 9}, words{"a": 1, "c": 0}, words{"a": 2}, words{"b": 0})
	type flags = map[bool]int
	ascends(t, func(a, b flags) int { return CompareBoolMaps(a, b, cmp.Compare) },
		nil, flags{false: 1}, flags{false: 1, true: 0}, flags{false: 2}, flags{true: 0})
}

func TestCompareCustom(t *testing.T) {
	serialized := func(text string, err error) AppendFunc {
		return func(dst []byte) ([]byte, error) { return append(dst, text...), err }
	}
	ascends(t, CompareCustom, serialized("z", errors.New("broken")), serialized("", nil), serialized("ab", nil), serialized("b", nil))
}

func TestCompareFailed(t *testing.T) {
	type failed = topo.Failed[int]
	ascends(t, CompareFailed(comparePointees),
		&failed{Tuple: 1, Err: "a", Attempts: 2}, &failed{Tuple: 1, Err: "a", Attempts: 3}, &failed{Tuple: 1, Err: "b"}, &failed{Tuple: 2})
}
