// Package tally has the two ends of the workloads whose tuples are numbered:
// a source of the numbers, and a sum that shows whether each arrived once.
package tally

import "fmt"

// RunLength is how many tuples a source emits in one call of Next. The sources
// of the other contenders are as tight: a bare for loop, and Flink's
// fromSequence.
const RunLength = 256

// Range holds the numbers that a source has yet to emit.
type Range struct{ Next, End int64 }

// Take removes the next run, which is empty once the range is.
func (r *Range) Take() (from, to int64) {
	from = r.Next
	r.Next = min(from+RunLength, r.End)
	return from, r.Next
}

// Sum adds up what one task received.
type Sum struct {
	Numbers, Weights int64
	_                [112]byte // keeps two tasks' sums off one cache line
}

// Add counts a tuple.
func (s *Sum) Add(number, weight int64) {
	s.Numbers += number
	s.Weights += weight
}

// Check compares s with the sum of the numbers below n, each of weight 1.
func (s *Sum) Check(n int64) error {
	want := n / 2 * (n - 1 + n%2) // n(n-1)/2, exact even when the sum wraps
	if s.Weights != n || s.Numbers != want {
		return fmt.Errorf("got %d tuples that sum to %d, want %d that sum to %d", s.Weights, s.Numbers, n, want)
	}
	return nil
}
