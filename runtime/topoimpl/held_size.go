package topoimpl

import (
	"reflect"
	"sync"
	"unsafe"
)

// A heldField is a string or a slice inside a value.
type heldField struct {
	offset      uintptr
	elementSize int
}

// heldFields maps a reflect.Type to its []heldField.
var heldFields sync.Map

// HeldSize returns the memory of the strings and slices inside *p, a value of a
// custom type, be their fields exported or not. It follows no pointer.
func HeldSize[T any](p *T) int {
	t := reflect.TypeFor[T]()
	fields, ok := heldFields.Load(t)
	if !ok {
		fields, _ = heldFields.LoadOrStore(t, appendHeldFields(nil, t, 0))
	}
	n := 0
	for _, f := range fields.([]heldField) {
		// A slice starts as a string does, with a pointer and a length.
		n += len(*(*string)(unsafe.Add(unsafe.Pointer(p), f.offset))) * f.elementSize
	}
	return n
}

func appendHeldFields(fields []heldField, t reflect.Type, offset uintptr) []heldField {
	switch t.Kind() {
	case reflect.String:
		return append(fields, heldField{offset, 1})
	case reflect.Slice:
		return append(fields, heldField{offset, int(t.Elem().Size())})
	case reflect.Struct:
		for f := range t.Fields() {
			fields = appendHeldFields(fields, f.Type, offset+f.Offset)
		}
	case reflect.Array:
		for _, f := range appendHeldFields(nil, t.Elem(), offset) {
			for i := range t.Len() {
				fields = append(fields, heldField{f.offset + uintptr(i)*t.Elem().Size(), f.elementSize})
			}
		}
	}
	return fields
}
