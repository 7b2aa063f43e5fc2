package text

import (
	"context"
	"hash/crc32"
	"io"
	"math"
)

const maxOffset = math.MaxInt64

// A Prefix is the start of a text, known by its length and its CRC-32C.
type Prefix struct {
	Length int64  `json:"length"`
	Sum    uint32 `json:"crc32c"`
}

// Prefix returns the text before the mark.
func (m Mark) Prefix() Prefix { return Prefix{m.Offset, m.Sum} }

// ReadTo passes the text up to a length, which must not be less than in the call
// before. It returns how far it has got, and why no further: [io.EOF] or a failure.
func (f *File) ReadTo(ctx context.Context, length int64) (Prefix, error) {
	var err error
	if !f.begun && length > 0 {
		f.begun, err = true, f.skipHole(length)
	}
	for err == nil && f.Mark().Offset < length {
		switch {
		case f.start < len(f.buf):
			f.dropTo(f.start + int(min(int64(len(f.buf)-f.start), length-f.mark.Offset)))
		case f.eof:
			err = io.EOF
		default:
			err = f.Reader.Fill(ctx)
		}
	}
	return f.Mark().Prefix(), err
}

// sumOfZeros returns the CRC-32C of n zero bytes, each of which multiplies the
// register by x⁸.
func sumOfZeros(n int64) uint32 {
	register := ^uint32(0)
	for power := uint32(1) << (31 - 8); n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			register = multiply(register, power)
		}
	}
	return ^register
}

// multiply works modulo the CRC's polynomial, whose highest bit is x⁰.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^b&1*crc32.Castagnoli {
		product ^= a >> 31 * b
	}
	return product
}
