package record

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"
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
	kindText   // has text marshalling, as enums do
	kindOpaque // has JSON marshalling alone
	kindOptional
	kindList
	kindMap
	kindStruct
)

// A shape is the plan for one Go type.
type shape struct {
	kind     kind
	typ      reflect.Type
	shortCut shortCut
	options  *Options
	ownJSON  bool                   // the type has JSON marshalling
	bareMark atomic.Pointer[string] // a custom type's decimal mark, once it is known

	elem, key *shape
	fields    []field
	names     names // a struct's headers or keys, or an enum's members
}

type field struct {
	*shape
	name         string // as declared
	offset       uintptr
	label        []byte // the name as JSON, with its colon
	renamed      bool   // by Options.Columns
	mayBeMissing bool
}

type textValue interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

type jsonValue interface {
	json.Marshaler
	json.Unmarshaler
}

func asText(v reflect.Value) textValue { return v.Addr().Interface().(textValue) }

func asJSON(v reflect.Value) jsonValue { return v.Addr().Interface().(jsonValue) }

// plan returns the shape of the struct T.
func plan[T any](o *Options) (*shape, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	typ := reflect.TypeFor[T]()
	if typ.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v is not the struct of a stream", typ)
	}
	s := &shape{typ: typ}
	if f := s.planStruct([]reflect.Type{typ}); f != nil {
		return nil, fmt.Errorf("%v: %w", typ, f.cause())
	}
	for _, path := range o.Optional {
		if err := s.allowMissing(path); err != nil {
			return nil, fmt.Errorf("%s(%q): %w", cmp.Or(o.Names.Optional, "Optional"), path, err)
		}
	}
	if err := s.rename(o.Columns, o.Names.Columns); err != nil {
		return nil, err
	}
	s.adopt(o)
	return s, nil
}

func (s *shape) adopt(o *Options) {
	s.options, s.shortCut = o, s.findShortCut(o)
	if s.key != nil {
		s.key.options = o
	}
	if s.elem != nil {
		s.elem.adopt(o)
	}
	for _, f := range s.fields {
		f.adopt(o)
	}
}

func newShape(typ reflect.Type, outer []reflect.Type) (*shape, *fault) {
	s := &shape{typ: typ}
	if slices.Contains(outer, typ) {
		return nil, faultOf(fmt.Errorf("%v contains itself", typ))
	}
	methods := reflect.PointerTo(typ)
	s.ownJSON = typ != reflect.TypeFor[time.Time]() && methods.Implements(reflect.TypeFor[jsonValue]())
	switch {
	case typ == reflect.TypeFor[time.Time]():
		s.kind = kindTime
	case typ == reflect.TypeFor[time.Duration]():
		s.kind = kindDuration
	case methods.Implements(reflect.TypeFor[textValue]()):
		s.kind, s.names = kindText, newNames(members(typ))
	case s.ownJSON:
		s.kind = kindOpaque
	default:
		return s, s.planByKind(append(outer, typ))
	}
	return s, nil
}

func (s *shape) planByKind(outer []reflect.Type) (f *fault) {
	switch zero := reflect.Zero(s.typ); {
	case zero.Kind() == reflect.Bool:
		s.kind = kindBool
	case zero.CanInt():
		s.kind = kindInt
	case zero.CanUint():
		s.kind = kindUint
	case zero.CanFloat():
		s.kind = kindFloat
	case zero.Kind() == reflect.String:
		s.kind = kindString
	case zero.Kind() == reflect.Pointer:
		s.kind = kindOptional
		s.elem, f = newShape(s.typ.Elem(), outer)
	case zero.Kind() == reflect.Slice:
		s.kind = kindList
		if s.elem, f = newShape(s.typ.Elem(), outer); f == nil && s.elem.kind == kindUint && s.elem.typ.Kind() == reflect.Uint8 {
			s.kind = kindBytes
		}
	case zero.Kind() == reflect.Map:
		s.kind = kindMap
		if s.key, f = newShape(s.typ.Key(), outer); f != nil {
			return f
		}
		if !slices.Contains([]kind{kindBool, kindInt, kindUint, kindString, kindText}, s.key.kind) {
			return s.unsupported()
		}
		s.elem, f = newShape(s.typ.Elem(), outer)
	case zero.Kind() == reflect.Struct:
		return s.planStruct(outer)
	default:
		return s.unsupported()
	}
	return f
}

func (s *shape) unsupported() *fault {
	return faultOf(fmt.Errorf("%v has no text form; give it MarshalText and UnmarshalText, or MarshalJSON and UnmarshalJSON", s.typ))
}

func (s *shape) planStruct(outer []reflect.Type) *fault {
	s.kind = kindStruct
	var list []string
	for declared := range s.typ.Fields() {
		tag, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		name := cmp.Or(tag, declared.Name)
		if !declared.IsExported() || declared.Anonymous || name == "-" || slices.Contains(list, name) {
			return s.unsupported()
		}
		inner, f := newShape(declared.Type, outer)
		if f != nil {
			return f.under(name)
		}
		list = append(list, name)
		s.fields = append(s.fields, field{
			shape: inner, name: name, offset: declared.Offset, label: append(appendString(nil, name), ':'),
			mayBeMissing: inner.kind == kindOptional,
		})
	}
	s.names = newNames(list)
	return nil
}

// members lists the names of an enum, which is an int32 whose MarshalText works
// from 0 up to its last member. It returns nil for any other type.
func members(typ reflect.Type) (list []string) {
	const most = 1 << 14
	if typ.Kind() != reflect.Int32 {
		return nil
	}
	defer func() { _ = recover() }() // a custom type may index a table with its value
	var found []string
	v := reflect.New(typ).Elem()
	for i := range int64(most) {
		v.SetInt(i)
		name, err := asText(v).MarshalText()
		if err != nil {
			return found
		}
		found = append(found, string(name))
	}
	return nil
}

func (s *shape) fieldIndex(name string) (int, error) {
	i := s.names.find(name)
	if s.kind != kindStruct || i == unknown {
		return 0, fmt.Errorf("%v has no field %s; it has %s", s.typ, quote(name), cmp.Or(quoteAll(s.names.list), "none"))
	}
	return i, nil
}

func (s *shape) allowMissing(path string) error {
	for s.elem != nil {
		s = s.elem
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
	s.names = newNames(list)
	return nil
}

// mayBeEmpty reports whether null, or an empty cell, stands for the zero value.
func (s *shape) mayBeEmpty() bool {
	switch s.kind {
	case kindOptional, kindString, kindBytes, kindList, kindMap:
		return true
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
		v.Set(reflect.New(s.elem.typ))
		s, v = s.elem, v.Elem()
	}
	return s, v
}

// open returns the value inside the optionals of v, and false if it is nil.
func (s *shape) open(v reflect.Value) (*shape, reflect.Value, bool) {
	for s.kind == kindOptional && !v.IsNil() {
		s, v = s.elem, v.Elem()
	}
	return s, v, s.kind == kindString || !s.mayBeEmpty() || !v.IsNil()
}
