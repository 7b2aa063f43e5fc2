package topoimpl

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/internal/wire"
)

// A Decoder reads tuples. Its first error sticks.
type Decoder = wire.Decoder

// A Copier holds what deep copies of tuples share.
type Copier = wire.Copier

// Grow makes room for a tuple that takes at least n bytes. If it has to
// allocate, it also allows for lengths that need more than one byte.
func Grow(b []byte, n int) []byte {
	if n > cap(b)-len(b) {
		return append(make([]byte, 0, 2*len(b)+n+n/64), b...)
	}
	return b
}

// Extend lengthens b by n bytes, and also returns those, for the caller to fill.
func Extend(b []byte, n int) (all, added []byte) {
	start := len(b)
	b = slices.Grow(b, n)[:start+n]
	return b, b[start:][:n]
}

// BoolByte returns 1 for true and 0 for false.
func BoolByte(v bool) byte {
	if v {
		return 1
	}
	return 0
}

// Fit returns the 64 bits of an integer as a T, and fails on a machine where that is too narrow for them.
func Fit[T integer](d *Decoder, bits uint64) T {
	if uint64(T(bits)) != bits {
		failToFit(d, bits, ^T(0) < 0)
		return 0
	}
	return T(bits)
}

func failToFit(d *Decoder, bits uint64, signed bool) {
	if signed {
		d.Fail(fmt.Errorf("%d does not fit in this machine's int", int64(bits)))
	} else {
		d.Fail(fmt.Errorf("%d does not fit in this machine's uint", bits))
	}
}

// Recode converts a value to another Go type that has the same encoding. It
// panics with a serializer's error.
func Recode[T any](encode AppendFunc, decode func(*T, *Decoder)) (v T) {
	s := borrowScratch()
	defer s.release()
	s.fill(encode(s.bytes))
	var d Decoder
	d.Reset(s.bytes)
	decode(&v, &d)
	if err := d.Finish(); err != nil {
		panic(err)
	}
	return v
}

// AppendString appends s after its length.
func AppendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// AppendBytes appends p after its count.
func AppendBytes(b, p []byte) []byte {
	return append(AppendCount(b, len(p), p == nil), p...)
}

// AppendCount appends the length of a slice or map, in a way that tells nil from empty.
func AppendCount(b []byte, n int, isNil bool) []byte {
	if !isNil {
		n++
	}
	return binary.AppendUvarint(b, uint64(n))
}

// AppendTime appends t's instant and its offset from UTC.
func AppendTime(b []byte, t time.Time) []byte { return wire.AppendTime(b, t) }
