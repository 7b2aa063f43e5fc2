package eventtime

import (
	"time"
	"unsafe"
)

// A Field is where a T has its event time. Reading it by its offset spares each
// stage of a tuple's way a call.
type Field[T any] struct {
	offset uintptr
	// Derive is nil unless the time is derived. A method in its place would copy the tuple.
	Derive func(T) int64
}

// FieldOf takes a function that returns a pointer into its argument.
func FieldOf[T any](find func(*T) *time.Time) Field[T] {
	tuple := new(T)
	offset := uintptr(unsafe.Pointer(find(tuple))) - uintptr(unsafe.Pointer(tuple))
	if offset >= unsafe.Sizeof(*tuple) {
		panic("the event time of a tuple must be one of its own fields")
	}
	return Field[T]{offset: offset}
}

// Derived is for a T whose time follows from its fields, as the result of a window's does.
func Derived[T any](derive func(T) int64) Field[T] { return Field[T]{Derive: derive} }

// IsDerived reports whether Derive takes the place of In.
func (f Field[T]) IsDerived() bool { return f.Derive != nil }

// In returns the time of a tuple, unless that is derived.
func (f Field[T]) In(tuple *T) *time.Time {
	return (*time.Time)(unsafe.Add(unsafe.Pointer(tuple), f.offset))
}

// At returns the event time of a tuple, or Beginning. It is too large to inline, so
// the hottest callers ask IsDerived themselves.
func (f Field[T]) At(tuple *T) int64 {
	if f.Derive != nil {
		return f.Derive(*tuple)
	}
	return Of(*f.In(tuple))
}
