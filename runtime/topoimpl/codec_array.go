package topoimpl

import (
	"unsafe"

	"github.com/topoc-dev/topoc/internal/wire"
)

// ReadArray reads the count of an array, and reports whether its elements
// follow, for the caller to read. A nil list makes the array zero.
func ReadArray[E any](d *Decoder, array []E) bool {
	if wire.ReadArrayCount(d, len(array), uint64(ListSize(array))) {
		return true
	}
	clear(array)
	return false
}

// ReadByteArray reads an array of bytes.
func ReadByteArray(d *Decoder, array []byte) {
	if ReadArray(d, array) {
		copy(array, d.Next(len(array)))
	}
}

// AsBytes returns the memory of s, whose elements are of a named type, as plain bytes.
func AsBytes[E ~byte](s []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// SetBytes undoes [AsBytes].
func SetBytes[S ~[]E, E ~byte](s *S, p []byte) {
	*s = unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(p))), len(p))
}
