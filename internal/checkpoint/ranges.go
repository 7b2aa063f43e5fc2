package checkpoint

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A Range is the key hashes from First to Last, both included.
type Range struct{ First, Last uint64 }

// AllHashes is the range of every key.
var AllHashes = Range{0, math.MaxUint64}

// TaskRange returns the hashes that a fields grouping sends to one of some tasks.
func TaskRange(task, tasks int) Range {
	return Range{firstHash(task, tasks), firstHash(task+1, tasks) - 1}
}

// firstHash returns task × 2⁶⁴ / tasks, rounded up. That wraps to 0 after the last task.
func firstHash(task, tasks int) uint64 {
	if task == tasks {
		return 0
	}
	quotient, remainder := bits.Div64(uint64(task), 0, uint64(tasks))
	return quotient + min(remainder, 1)
}

// taskOf undoes TaskRange.
func taskOf(hash uint64, tasks int) int {
	task, _ := bits.Mul64(hash, uint64(tasks))
	return int(task)
}

func (r Range) has(hash uint64) bool      { return r.First <= hash && hash <= r.Last }
func (r Range) overlaps(other Range) bool { return r.First <= other.Last && other.First <= r.Last }

const rangeForm = "%016x-%016x"

// MarshalText avoids JSON's numbers, which many readers round.
func (r Range) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, rangeForm, r.First, r.Last), nil
}

// UnmarshalText undoes MarshalText.
func (r *Range) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), rangeForm, &r.First, &r.Last); err != nil || r.First > r.Last {
		return fmt.Errorf("%q is not a range of hashes", text)
	}
	return nil
}

// Ranges is a set of hashes, as ranges that ascend and do not touch. No method changes one.
type Ranges []Range

// With returns the set with a range added, which lies above all that it has.
func (s Ranges) With(r Range) Ranges {
	if last := len(s) - 1; last >= 0 && s[last].Last+1 == r.First {
		s, r.First = s[:last], s[last].First
	}
	return append(slices.Clip(s), r)
}

func (s Ranges) has(hash uint64) bool {
	return slices.ContainsFunc(s, func(r Range) bool { return r.has(hash) })
}

func (s Ranges) within(other Ranges) (both Ranges) {
	for _, a := range s {
		for _, b := range other {
			if a.overlaps(b) {
				both = append(both, Range{max(a.First, b.First), min(a.Last, b.Last)})
			}
		}
	}
	return both
}

func (s Ranges) without(other Ranges) Ranges {
	var outside Ranges
	next := uint64(0)
	for _, r := range other {
		if r.First > next {
			outside = append(outside, Range{next, r.First - 1})
		}
		if next = r.Last + 1; next == 0 {
			return s.within(outside)
		}
	}
	return s.within(append(outside, Range{next, math.MaxUint64}))
}

func (s Ranges) widthIn(span Range) (hashes float64) {
	for _, r := range s {
		if r.overlaps(span) {
			hashes += float64(min(r.Last, span.Last)-max(r.First, span.First)) + 1
		}
	}
	return hashes
}

func (s Ranges) ascend() bool {
	for i := 1; i < len(s); i++ {
		if s[i].First <= s[i-1].Last {
			return false
		}
	}
	return true
}
