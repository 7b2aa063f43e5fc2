package topoimpl

import (
	"fmt"
	"math/bits"
	"time"
)

// A Sum adds integers in 128 bits, which no count of tuples can overflow. So
// whether the total fits its type does not depend on the order of the terms.
type Sum struct {
	Low  uint64
	High int64
}

// Add adds a signed term.
func (s *Sum) Add(v int64) { s.Merge(Sum{uint64(v), v >> 63}) }

// AddUnsigned adds an unsigned term.
func (s *Sum) AddUnsigned(v uint64) { s.Merge(Sum{Low: v}) }

// Merge adds the terms of other.
func (s *Sum) Merge(other Sum) {
	low, carry := bits.Add64(s.Low, other.Low, 0)
	s.Low, s.High = low, s.High+other.High+int64(carry)
}

// Int64 returns the total, or an error that names the aggregate.
func (s Sum) Int64(aggregate string) (int64, error) {
	if s.High != int64(s.Low)>>63 {
		return 0, overflow(aggregate, "long")
	}
	return int64(s.Low), nil
}

// Duration is [Sum.Int64] for durations.
func (s Sum) Duration(aggregate string) (time.Duration, error) {
	if s.High != int64(s.Low)>>63 {
		return 0, overflow(aggregate, "duration")
	}
	return time.Duration(s.Low), nil
}

// Uint64 is [Sum.Int64] for unsigned terms.
func (s Sum) Uint64(aggregate string) (uint64, error) {
	if s.High != 0 {
		return 0, overflow(aggregate, "uint64")
	}
	return s.Low, nil
}

// SumAs is [Sum.Int64] for a named type.
func SumAs[T ~int | ~int64 | ~uint | ~uint64](s Sum, aggregate string) (T, error) {
	total := T(s.Low)
	switch isSigned := ^T(0) < 0; {
	case isSigned && s != Sum{uint64(total), int64(total) >> 63}:
		return 0, overflow(aggregate, "long")
	case !isSigned && s != Sum{Low: uint64(total)}:
		return 0, overflow(aggregate, "uint64")
	}
	return total, nil
}

func overflow(aggregate, typeName string) error {
	return fmt.Errorf("the aggregate %s overflows a %s", aggregate, typeName)
}

// Mean returns the average of count terms, of which there is at least one.
func (s Sum) Mean(count int64) float64 {
	const exact = 1 << 53
	if v := int64(s.Low); s.High == v>>63 && -exact <= v && v <= exact {
		return float64(v) / float64(count)
	}
	whole, remainder := s.divideMagnitude(count)
	mean := float64(whole) + float64(remainder)/float64(count)
	if s.High < 0 {
		return -mean
	}
	return mean
}

// MeanDuration is [Sum.Mean] for durations. It rounds toward zero.
func (s Sum) MeanDuration(count int64) time.Duration {
	whole, _ := s.divideMagnitude(count)
	if s.High < 0 {
		return -time.Duration(whole)
	}
	return time.Duration(whole)
}

// divideMagnitude's quotient fits, since no average is larger than all of its terms.
func (s Sum) divideMagnitude(count int64) (quotient, remainder uint64) {
	high, low := uint64(s.High), s.Low
	if s.High < 0 {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high = -high - borrow
	}
	return bits.Div64(high, low, uint64(count))
}
