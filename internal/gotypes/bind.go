package gotypes

import (
	"fmt"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/topoc-dev/topoc/dsl"
)

// A binder reads Go types for one topology, or for the shared files. It reads each once.
type binder struct {
	*scope
	outer *binder // of the shared files

	declared typeutil.Map // of *declaration: the one that a nested type stands for
	nested   typeutil.Map // of *dsl.Type: the undeclared structs and leaves
	layouts  typeutil.Map // of *layout
	reading  typeutil.Map // of bool: the types that lead to the one that is being read
	names    map[string]bool

	root  *declaration // that is being read
	path  []*types.Var // from root to the field that is being read
	held  []*dsl.Type
	diags dsl.Diagnostics
}

// A declaration is a type of a source, with its Go type.
type declaration struct {
	*dsl.Type
	goType goType
	// read completes Type, and is nil once that has begun.
	read func(*declaration)
}

// Bind implements [dsl.GoCode].
func (outer *binder) Bind(declared []*dsl.Type) dsl.Binding {
	b := &binder{scope: outer.scope, outer: outer, names: map[string]bool{}}
	maps.Copy(b.names, outer.names)
	var all []*declaration
	// Of two declarations of one Go type, a `type` is preferred, and else the first.
	var customs, others []*dsl.Type
	for _, t := range declared {
		if t.Kind == dsl.KindCustom {
			customs = append(customs, t)
		} else {
			others = append(others, t)
		}
	}
	for _, t := range slices.Concat(customs, others) {
		if d := b.declare(t); d != nil {
			if all = append(all, d); b.declared.At(d.goType.full()) == nil {
				b.declared.Set(d.goType.full(), d)
			}
		}
	}
	for _, d := range all {
		if d.read != nil {
			b.root = d
			b.complete(d)
		}
	}
	if b.err != nil {
		b.diags = b.diags[:min(len(b.diags), 1)]
	}
	return dsl.Binding{Inner: b, Held: b.held, Diagnostics: b.diags}
}

// declare returns nil for a type that no Go type can hold.
func (b *binder) declare(t *dsl.Type) *declaration {
	var named dsl.Named
	switch {
	case t.Kind == dsl.KindCustom:
		return b.declareCustom(t)
	case t.Kind == dsl.KindEnum:
		named = t.Enum.Named
	case t.Struct.GoType != nil:
		b.names[t.Struct.GoName] = true
		return b.declareStruct(t)
	default:
		named = t.Struct.Named
	}
	b.names[named.GoName] = true
	if base := b.generated(named.GoName); base != nil {
		return &declaration{Type: t, goType: goType{base: base}}
	}
	return nil
}

func (b *binder) complete(d *declaration) {
	read := d.read
	d.read = nil
	b.reading.Set(d.goType.full(), true)
	read(d)
	b.reading.Delete(d.goType.full())
	d.Keyable = b.isKeyable(d.Type)
}

// declarationOf returns nil for a Go type that no source in sight declares.
func (b *binder) declarationOf(t types.Type) *declaration {
	for ; b != nil; b = b.outer {
		if d, ok := b.declared.At(t).(*declaration); ok {
			return d
		}
	}
	return nil
}

// accept keeps the diagnostics, and reports whether there were none.
func (b *binder) accept(diags dsl.Diagnostics) bool {
	b.diags = append(b.diags, diags...)
	return len(diags) == 0
}

func (b *binder) declareStruct(t *dsl.Type) *declaration {
	value, diags := b.resolve(*t.Struct.GoType)
	if !b.accept(diags) || !b.accept(b.checkStruct(t.Struct, value)) {
		return nil
	}
	t.Go, t.Struct.Go = value.base, value.base
	return &declaration{Type: t, goType: value, read: func(d *declaration) { b.fill(d.Struct) }}
}

func (s *scope) checkStruct(declared *dsl.Struct, t goType) dsl.Diagnostics {
	sort := "struct"
	if declared.Stream {
		sort = "stream"
	}
	asField := func(written string) string {
		return fmt.Sprintf("make it a field, as in: type Value = %s; %s %s { value Value }", written, sort, declared.Name)
	}
	name := s.spell(t.base)
	_, isStruct := t.base.Underlying().(*types.Struct)
	switch {
	case t.isProtobuf():
		return problem(t.Span, asField("*"+name), "%s is a protobuf message, so it cannot be a whole %s", name, sort)
	case !isStruct:
		return problem(t.Span, asField(s.spell(t.full())), "%s is not a Go struct, so it has no fields for a %s", name, sort)
	case t.Pointer:
		return problem(t.Span, `leave out the "*"`, "a %s is a value, so it cannot be the pointer *%s", sort, name)
	}
	return nil
}

func (b *binder) declareCustom(t *dsl.Type) *declaration {
	custom := t.Custom
	*t = dsl.Type{}
	value, diags := b.resolve(custom.Type)
	resolved := diags == nil
	if custom.Serializer != nil {
		serializer, more := b.resolve(*custom.Serializer)
		switch {
		case resolved && more == nil:
			diags = b.checkSerializer(custom, value, serializer)
		case resolved || more == nil || diags[0].Message != more[0].Message: // or else both are in one missing package
			diags = slices.Concat(diags, more)
		}
	} else if resolved {
		diags = b.checkEncodable(custom, value)
	}
	d := &declaration{Type: t, goType: value}
	switch {
	case !b.accept(diags) && !resolved:
		return nil
	case diags != nil:
	case custom.Serializer != nil || value.marshals() || value.isProtobuf():
		*t = *b.leaf(custom, value)
	default:
		d.read = func(d *declaration) {
			*t = *b.underlying(value.base)
			t.Immutable = custom.Immutable && (t.Kind == dsl.KindList || t.Kind == dsl.KindBytes)
		}
	}
	return d
}

// leaf completes a custom type that has a way to be encoded.
func (s *scope) leaf(custom *dsl.Custom, t goType) *dsl.Type {
	flat := s.isFlat(t.full())
	if custom.Serializer == nil {
		custom.Flat, custom.Protobuf, custom.Appends = flat, !t.marshals(), t.marshals() && t.appends()
	}
	return &dsl.Type{Kind: dsl.KindCustom, Custom: custom, Go: t.full(), Keyable: flat}
}

// checkEncodable checks a declared type that has no serializer.
func (s *scope) checkEncodable(custom *dsl.Custom, t goType) dsl.Diagnostics {
	name := s.spell(t.base)
	useSerializer := fmt.Sprintf("add `with S`, where S is a topo.Serializer[%s]", s.spell(t.full()))
	_, isStruct := t.base.Underlying().(*types.Struct)
	var otherWay string
	switch {
	case t.nilKind() != "":
		return problem(t.Span, "name the concrete type, as T or *T, or "+useSerializer,
			"%s is %s, so there is no value to decode into", name, t.nilKind())
	case t.marshals(), t.isProtobuf() && t.Pointer:
		return nil
	case t.isProtobuf():
		return problem(t.Span, fmt.Sprintf("write: type %s = *%s", custom.Name, name), "%s is a protobuf message, which must not be copied by value", name)
	case t.triesToMarshal():
	case isStruct:
		otherWay = fmt.Sprintf("to take its fields, write `struct %s = %s`; otherwise ", custom.Name, name)
	case isPlain(t.base) && t.Pointer:
		otherWay = fmt.Sprintf("to encode it as %s, leave out the \"*\" and write *%s where it is optional; otherwise ", s.spell(t.base.Underlying()), custom.Name)
	case isPlain(t.base):
		return nil
	}
	has, needs := s.lacksToMarshal(t)
	return problem(t.Span, fmt.Sprintf("%sit needs %s; or %s", otherWay, needs, useSerializer), "%s cannot be serialized: it has %s", name, has)
}
