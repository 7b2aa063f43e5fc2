// Package wire holds the primitives of the tuple format, which
// docs/wire-format.md describes.
package wire

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// Ways in which input can be damaged.
var (
	ErrShort    = errors.New("unexpected end of input")
	ErrTrailing = errors.New("extra bytes after the value")
	ErrVarint   = errors.New("a length or offset is too large, or not in its shortest form")
	ErrBool     = errors.New("a boolean is neither 0 nor 1")
	ErrPadding  = errors.New("an empty list element is not a zero byte")
	ErrTime     = errors.New("a time is out of range")
	ErrKeyOrder = errors.New("map keys are repeated or out of order")
	ErrTooLarge = errors.New("absent custom values or arrays would take too much memory")
)

// pooledWindows is how often a Decoder copies before it is worth a chunk of its own.
const pooledWindows = 8

// A Decoder reads values from bytes. Its first error sticks: from then on
// every read returns a zero value. Nothing that it returns points into the
// input, except the result of [Decoder.Next].
type Decoder struct {
	src []byte
	pos int
	err error
	// unclaimed is the input that no count has yet promised to elements. Counts
	// nested in one another cannot all lay claim to the same bytes.
	unclaimed int
	// absent is the memory that absent custom values have been given.
	absent  uint64
	adopted bool

	// window is a copy of the input from windowStart on, so that the strings of a
	// small tuple take one copy between them.
	window      []byte
	windowStart int
	windows     int // taken from the pool
	shared      int // the bytes of the values that windows have served
	arena       arena
}

// Reset starts reading src.
func (d *Decoder) Reset(src []byte) {
	d.src, d.pos, d.err = src, 0, nil
	d.unclaimed, d.absent = len(src), 0
	d.window, d.windowStart, d.shared, d.adopted = nil, 0, 0, false
}

// Adopt is Reset for bytes that nothing else will use. A value that takes up
// most of them is not copied. It is a function so that generated code, which
// sees the Decoder's methods, does not see it.
func Adopt(d *Decoder, src []byte) {
	d.Reset(src)
	d.adopted = true
}

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Len returns the number of unread bytes.
func (d *Decoder) Len() int { return len(d.src) - d.pos }

// Finish returns the first error, or an error if bytes are left. It lets go of
// the input, so that an idle Decoder does not keep a large one alive.
func (d *Decoder) Finish() error {
	if d.pos < len(d.src) {
		d.Fail(ErrTrailing)
	}
	d.src, d.pos = nil, 0
	return d.err
}

// Fail records err, unless there is an error already, and skips the rest of the input.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.err = err
	}
	d.pos = len(d.src)
}

// Next returns the next n bytes of the input itself, or nil if there are fewer.
func (d *Decoder) Next(n int) []byte {
	rest := d.src[d.pos:]
	if len(rest) < n {
		d.Fail(ErrShort)
		return nil
	}
	d.pos += n
	return rest[:n]
}

// Uint8 reads one byte.
func (d *Decoder) Uint8() uint8 {
	if p := d.Next(1); len(p) == 1 {
		return p[0]
	}
	return 0
}

// Uint16 reads two bytes.
func (d *Decoder) Uint16() uint16 {
	if p := d.Next(2); len(p) == 2 {
		return binary.LittleEndian.Uint16(p)
	}
	return 0
}

// Uint32 reads four bytes.
func (d *Decoder) Uint32() uint32 {
	if p := d.Next(4); len(p) == 4 {
		return binary.LittleEndian.Uint32(p)
	}
	return 0
}

// Uint64 reads eight bytes.
func (d *Decoder) Uint64() uint64 {
	if p := d.Next(8); len(p) == 8 {
		return binary.LittleEndian.Uint64(p)
	}
	return 0
}

// Bool interprets a byte that has been read.
func (d *Decoder) Bool(b byte) bool {
	if b > 1 {
		d.Fail(ErrBool)
	}
	return b == 1
}

// Padding reads the byte that stands for a list element with no content.
func (d *Decoder) Padding() {
	if d.Uint8() != 0 {
		d.Fail(ErrPadding)
	}
}

// Present reads the first byte of an optional, whose value takes at least
// size bytes.
func (d *Decoder) Present(size int) bool {
	return d.Bool(d.Uint8()) && d.claim(1, size)
}

// Count reads the length of a list or map whose elements take at least size
// bytes each, and size is positive. It returns false for nil.
func (d *Decoder) Count(size int) (int, bool) {
	n := d.uvarint()
	if n == 0 || !d.claim(n-1, size) {
		return 0, false
	}
	return int(n - 1), true
}

// claim checks that the input has room for n values, before memory is
// allocated for them.
func (d *Decoder) claim(n uint64, size int) bool {
	room := min(d.Len(), d.unclaimed)
	if size > 0 && n > uint64(room/size) {
		d.Fail(ErrShort)
		return false
	}
	d.unclaimed -= int(n) * size
	return true
}

// Text reads a string.
func (d *Decoder) Text() string {
	p := d.own(0)
	// Nothing else refers to p, so it never changes. Converting it would cost
	// each string an allocation of its own.
	return unsafe.String(unsafe.SliceData(p), len(p))
}

// Bytes reads a byte slice, which has no spare capacity.
func (d *Decoder) Bytes() []byte { return d.own(1) }

// own reads a length plus bias, and returns a copy of so many bytes. It returns
// nil if the number is less than bias, or the input is too short.
func (d *Decoder) own(bias uint64) []byte {
	var n uint64
	if i := d.pos; uint(i) < uint(len(d.src)) && d.src[i] < 0x80 {
		n, d.pos = uint64(d.src[i]), i+1
	} else {
		n = d.uvarint()
	}
	if n < bias {
		return nil
	}
	rest := d.src[d.pos:]
	if n -= bias; n > uint64(len(rest)) {
		d.Fail(ErrShort)
		return nil
	}
	start, end := d.pos, d.pos+int(n)
	d.pos = end
	switch {
	case n == 0:
		return []byte{}
	case n > maxShared && d.adopted && 2*int(n) > len(d.src):
		return rest[:n:n]
	case n > maxShared:
		return d.arena.clone(rest[:n])
	case end <= d.windowStart+len(d.window):
	case d.adopted && 2*d.shared > start:
		// The input is mostly small values, so one copy of a whole chunk wastes little.
		d.window, d.windowStart = d.arena.clone(rest[:min(len(rest), chunkSize)]), start
	case d.windows < pooledWindows:
		d.windows++
		d.window, d.windowStart = pooledClone(rest[:windowSize(n, rest)]), start
	default:
		d.window, d.windowStart = d.arena.clone(rest[:windowSize(n, rest)]), start
	}
	d.shared += int(n)
	return d.window[start-d.windowStart : end-d.windowStart : end-d.windowStart]
}

// windowSize copies the values that follow a value along with it, when they are few.
func windowSize(n uint64, rest []byte) uint64 {
	if len(rest) <= maxShared/2 {
		return uint64(len(rest))
	}
	return n
}

func (d *Decoder) uvarint() uint64 {
	rest := d.src[d.pos:]
	v, n := binary.Uvarint(rest)
	switch {
	case n == 0:
		d.Fail(ErrShort)
		return 0
	case n < 0, n > 1 && rest[n-1] == 0:
		d.Fail(ErrVarint)
		return 0
	}
	d.pos += n
	return v
}
