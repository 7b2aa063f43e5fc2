package eventtime

import (
	"math"
	"time"
)

const (
	// Beginning is the watermark before the first, and stands for no time at all.
	Beginning int64 = math.MinInt64
	// End is the watermark after the last tuple.
	End int64 = math.MaxInt64

	// Earliest is the least time of a tuple or a timer: the start of 1678.
	Earliest int64 = firstSecond * 1e9
	// Latest is the greatest: the end of 2261.
	Latest int64 = (firstSecond+seconds)*1e9 - 1

	// SafeSpan can be taken from the time of any tuple without overflow.
	SafeSpan = time.Duration(Earliest - Beginning)

	firstSecond = -9_214_560_000
	seconds     = 9_214_646_400 - firstSecond
)

// Of returns Beginning for a time that is out of bounds, as the zero time is.
func Of(t time.Time) int64 {
	second := t.Unix()
	if uint64(second-firstSecond) >= seconds {
		return Beginning
	}
	return second*1e9 + int64(t.Nanosecond())
}

// A Bound is the whole seconds from Earliest up to some time. It takes one comparison
// to test a time against it. The zero Bound has none.
type Bound uint64

// BoundBefore returns the greatest Bound that has no time from at on.
func BoundBefore(at int64) Bound { return Bound(min(uint64(max(at, Earliest)-Earliest)/1e9, seconds)) }

// Of is the package's Of for a time that is within b.
func (b Bound) Of(t *time.Time) (at int64, ok bool) {
	second := t.Unix()
	return second*1e9 + int64(t.Nanosecond()), Bound(second-firstSecond) < b
}

// Nearest is Of, but takes a time that is out of bounds for the nearer bound.
func Nearest(t time.Time) int64 {
	switch at := Of(t); {
	case at != Beginning:
		return at
	case t.Unix() < 0:
		return Earliest
	default:
		return Latest
	}
}

// Time returns the time in UTC, or the zero time for Beginning.
func Time(at int64) time.Time {
	if at == Beginning {
		return time.Time{}
	}
	return time.Unix(0, at).UTC()
}

// Before returns the time d earlier, for a d that is not negative. Beginning and End stay as they are.
func Before(at int64, d time.Duration) int64 {
	if at == End {
		return End
	}
	return max(at, Beginning+int64(d)) - int64(d)
}

// After is Before the other way, and never makes End of another time.
func After(at int64, d time.Duration) int64 {
	if at == Beginning || at == End {
		return at
	}
	return min(at, End-1-int64(d)) + int64(d)
}
