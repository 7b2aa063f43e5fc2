package wire

import (
	"errors"
	"fmt"
)

// ErrArrayLength is for an array that was written with another length than its type has.
var ErrArrayLength = errors.New("an array has the wrong length")

// ReadArrayCount reads the count of an array that has n elements and takes size
// bytes of memory. It returns false if no elements follow: for nil, and after an error.
func ReadArrayCount(d *Decoder, n int, size uint64) bool {
	switch count := d.uvarint(); {
	case count == 0:
		chargeAbsent(d, size)
	case count-1 != uint64(n):
		d.Fail(fmt.Errorf("%w: %d, not %d", ErrArrayLength, count-1, n))
	default:
		return true
	}
	return false
}

// Unread returns the rest of the input itself.
func Unread(d *Decoder) []byte { return d.src[d.pos:] }
