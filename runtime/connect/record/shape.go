package record

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

type kind uint8

const (
	kindBool kind = iota
	kindInt
	kindUint
	kindFloat
	kindTime
	kindDuration
	kindString
	kindBytes
	kindText    // has text marshalling, as enums do
	kindOpaque  // has JSON marshalling alone
	kindForeign // is left to encoding/json, and not read: a oneof, or a field that does not travel
	kindOptional
	kindList
	kindMap
	kindStruct
)

// A shape is the plan for one Go type, in one [view].
type shape struct {
	kind     kind
	own      marshalling
	typ      reflect.Type
	shortCut shortCut
	options  *Options
	bareMark atomic.Pointer[string] // a custom type's decimal mark, once it is known

	isArray    bool // a list or bytes of a fixed length
	isNullable bool // an optional that is a struct with a field Valid, and not a pointer
	isMessage  bool // a protobuf message, which is not taken apart into columns
	hasOneof   bool

	// inJSON is the type's shape in JSON, where that is another one.
	inJSON *shape

	elem, key *shape
	fields    []field
	names     names // a struct's headers or keys, or an enum's members
}

func (s *shape) fieldIndex(name string) (int, error) {
	i := s.names.find(name)
	if s.kind != kindStruct || i == unknown {
		return 0, fmt.Errorf("%v has no field %s; it has %s", s.typ, quote(name), cmp.Or(quoteAll(s.names.list), "none"))
	}
	return i, nil
}

func (s *shape) allowMissing(path string) error {
	if s.inJSON != nil {
		_ = s.inJSON.allowMissing(path) // JSON may not have the field
	}
	if s.elem != nil {
		return s.elem.allowMissing(path)
	}
	name, rest, nested := strings.Cut(path, ".")
	i, err := s.fieldIndex(name)
	switch {
	case err != nil:
		return err
	case nested:
		return s.fields[i].allowMissing(rest)
	}
	s.fields[i].mayBeMissing = true
	return nil
}

func (s *shape) rename(columns map[string]string, option string) error {
	list := slices.Clone(s.names.list)
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		i, err := s.fieldIndex(name)
		if err != nil {
			return fmt.Errorf("%s(%q, %q): %w", cmp.Or(option, "Columns"), name, columns[name], err)
		}
		list[i], s.fields[i].renamed = strings.TrimSpace(columns[name]), true
	}
	for i, header := range list {
		if first := slices.Index(list, header); first < i {
			return fmt.Errorf("%s: fields %s and %s would both be read from %s; each needs a header of its own",
				cmp.Or(option, "Columns"), s.fields[first].name, s.fields[i].name, quote(header))
		}
	}
	s.nameFields(list)
	return nil
}

// nameFields gives each field its header or key. One without a json name is also
// found by its Go name and in snake case, even if another field's name folds alike.
func (s *shape) nameFields(list []string) {
	s.names = newNames(list)
	for i, f := range s.fields {
		if !f.isTagged && !f.renamed {
			s.names.alias(f.name, i)
			s.names.alias(f.goName, i)
		}
	}
}

// mayBeEmpty reports whether null, or an empty cell, stands for the zero value.
func (s *shape) mayBeEmpty() bool {
	switch s.kind {
	case kindOptional, kindString, kindBytes, kindList, kindMap:
		return !s.isArray
	}
	return false
}

// isScalar reports whether the value's text is a plain spelling, not JSON.
func (s *shape) isScalar() bool { return s.kind <= kindText }

// innermost looks through optionals.
func (s *shape) innermost() *shape {
	for s.kind == kindOptional {
		s = s.elem
	}
	return s
}

// fill makes the optionals of v present, and returns the value inside them.
func (s *shape) fill(v reflect.Value) (*shape, reflect.Value) {
	for s.kind == kindOptional {
		s, v = s.elem, s.fillOne(v)
	}
	return s, v
}

func (s *shape) fillOne(v reflect.Value) reflect.Value {
	if s.isNullable {
		v.Field(validField).SetBool(true)
	} else {
		v.Set(reflect.New(s.elem.typ))
	}
	return s.inside(v)
}

// open returns the value inside the optionals of v, and false if it is nil.
func (s *shape) open(v reflect.Value) (*shape, reflect.Value, bool) {
	for s.kind == kindOptional {
		if s.isNullable && !v.Field(validField).Bool() || !s.isNullable && v.IsNil() {
			return s, v, false
		}
		s, v = s.elem, s.inside(v)
	}
	return s, v, s.kind == kindString || !s.mayBeEmpty() || !v.IsNil()
}

// inside returns what an optional holds.
func (s *shape) inside(v reflect.Value) reflect.Value {
	switch {
	case !s.isNullable:
		return v.Elem()
	case s.elem.typ == s.typ: // its own methods write the value
		return v
	}
	return v.Field(0)
}

// setBytes keeps data, unless v is an array.
func (s *shape) setBytes(v reflect.Value, data []byte) error {
	switch {
	case !s.isArray:
		v.SetBytes(data)
	case len(data) != v.Len():
		return s.wrongCount(len(data))
	default:
		copy(v.Bytes(), data)
	}
	return nil
}

// setList has add append the elements to a slice, which is v itself unless v is an array.
func (s *shape) setList(v reflect.Value, add func(list reflect.Value) error) error {
	if !s.isArray {
		return add(v)
	}
	list := reflect.New(reflect.SliceOf(s.elem.typ)).Elem()
	if err := add(list); err != nil {
		return err
	} else if list.Len() != v.Len() {
		return s.wrongCount(list.Len())
	}
	reflect.Copy(v, list)
	return nil
}

func (s *shape) wrongCount(n int) error {
	return fmt.Errorf("the value has a length of %d, and %v needs %d", n, s.typ, s.typ.Len())
}
