package eventtime

import (
	"time"
	"unsafe"
)

// A Field is where a T has its event time. Reading it by its offset spares each
// stage of a tuple's way a call.
type Field[T any] struct{ offset uintptr }

// FieldOf takes a function that returns a pointer into its argument.
func FieldOf[T any](find func(*T) *time.Time) Field[T] {
	tuple := new(T)
	offset := uintptr(unsafe.Pointer(find(tuple))) - uintptr(unsafe.Pointer(tuple))
	if offset >= unsafe.Sizeof(*tuple) {
		panic("the event time of a tuple must be one of its own fields")
	}
	return Field[T]{offset}
}

// In returns the time of a tuple.
func (f Field[T]) In(tuple *T) *time.Time {
	return (*time.Time)(unsafe.Add(unsafe.Pointer(tuple), f.offset))
}
