package topoimpl

import (
	"cmp"
	"math"
	"time"
)

// Each of these says whether v replaces the least or the greatest value so far.
// Of two values that can be told apart, exactly one replaces the other, so the
// order in which they come does not matter.

// IsMinFloat prefers any number to NaN, and -0 to 0.
func IsMinFloat(v, least float64) bool {
	return v < least || !(v > least) && breaksFloatTie(v, least, true)
}

// IsMaxFloat prefers any number to NaN, and 0 to -0.
func IsMaxFloat(v, greatest float64) bool {
	return v > greatest || !(v < greatest) && breaksFloatTie(v, greatest, false)
}

func breaksFloatTie(v, kept float64, wantsSign bool) bool {
	switch {
	case !math.IsNaN(kept):
		return v == kept && math.Signbit(v) == wantsSign
	case math.IsNaN(v):
		return math.Float64bits(v) < math.Float64bits(kept)
	}
	return true
}

// IsMinTime takes UTC to be less than another zone at the same instant, and the others by their offsets.
func IsMinTime(v, least time.Time) bool {
	if order := CompareInstants(v, least); order != 0 {
		return order < 0
	}
	_, offset := v.Zone()
	_, leastOffset := least.Zone()
	return cmp.Or(CompareBools(v.Location() != time.UTC, least.Location() != time.UTC), cmp.Compare(offset, leastOffset)) < 0
}

// IsMaxTime is the reverse of [IsMinTime].
func IsMaxTime(v, greatest time.Time) bool { return IsMinTime(greatest, v) }

// CompareInstants ignores monotonic readings, which a time loses on its way to another worker.
func CompareInstants(a, b time.Time) int {
	if x, y := a.Unix(), b.Unix(); x != y {
		return cmp.Compare(x, y)
	}
	return a.Nanosecond() - b.Nanosecond()
}
