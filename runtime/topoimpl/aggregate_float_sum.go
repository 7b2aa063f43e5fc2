package topoimpl

import "math"

// hugeScale leaves room for 2⁶⁴ terms, both of those that it scales down and of the others.
const (
	hugeScale = 0x1p64
	leastHuge = 0x1p959
)

// A FloatSum adds huge terms apart and scaled down, so that it cannot overflow on the
// way. As with a [Sum], whether the total fits does not depend on the order of the terms.
type FloatSum struct{ Usual, Huge float64 }

// Add adds a term.
func (s *FloatSum) Add(v float64) {
	if math.Abs(v) < leastHuge {
		s.Usual += v
	} else {
		s.Huge += v / hugeScale
	}
}

// Merge adds the terms of other.
func (s *FloatSum) Merge(other FloatSum) { s.Usual, s.Huge = s.Usual+other.Usual, s.Huge+other.Huge }

// Float64 is [Sum.Int64] for floats. A term that is infinite is no overflow.
func (s FloatSum) Float64(aggregate string) (float64, error) {
	total := s.Mean(1)
	if math.IsInf(total, 0) && !math.IsInf(s.Huge, 0) {
		return 0, overflow(aggregate, "double")
	}
	return total, nil
}

// FloatSumAs is [FloatSum.Float64] for a named type.
func FloatSumAs[T ~float64](s FloatSum, aggregate string) (T, error) {
	total, err := s.Float64(aggregate)
	return T(total), err
}

// Mean returns the average of count terms.
func (s FloatSum) Mean(count int64) float64 {
	return s.Usual/float64(count) + float64(s.Huge/float64(count)*hugeScale)
}
