package gotypes

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
)

func (b *binder) declareStruct(t *dsl.Type) *declaration {
	value, diags := b.resolve(*t.Struct.GoType)
	t.Struct.GoType.Declaration = value.Declaration
	if !b.accept(diags) || !b.accept(b.checkStruct(t.Struct, value)) {
		return nil
	}
	t.Go, t.Struct.Go = value.base, value.base
	return &declaration{Type: t, goType: value, read: func() { b.fill(t.Struct) }}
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
	case t.marshals() && opaqueField(t.base) != nil:
		return problem(t.Span, asField(s.spell(t.full())), "%s has no fields for a %s: its field %s is not exported, and nor is any other", name, sort, opaqueField(t.base).Name())
	case t.Pointer:
		return problem(t.Span, `leave out the "*"`, "a %s is a value, so it cannot be the pointer *%s", sort, name)
	}
	return nil
}

func (b *binder) declareCustom(t *dsl.Type) *declaration {
	custom := t.Custom
	*t = dsl.Type{}
	value, diags := b.resolve(custom.Type)
	custom.Type.Declaration = value.Declaration
	resolved := diags == nil
	if custom.Serializer != nil {
		serializer, more := b.resolve(*custom.Serializer)
		custom.Serializer.Declaration = serializer.Declaration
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
		b.diags = append(b.diags, b.checkLeftOut(custom, value)...)
	default:
		d.read = func() {
			*t = *b.underlying(value.base)
			t.Immutable = custom.Immutable && (t.Kind == dsl.KindList || t.Kind == dsl.KindBytes)
		}
	}
	return d
}

// checkLeftOut only warns, since stored values have the bytes of the promoted method.
func (s *scope) checkLeftOut(custom *dsl.Custom, t goType) dsl.Diagnostics {
	if custom.Serializer != nil || !t.marshals() {
		return nil
	}
	field, embedded := t.leftOut()
	if field == nil {
		return nil
	}
	name := s.spell(t.base)
	hint := fmt.Sprintf("give it MarshalBinary and UnmarshalBinary of its own; or to take its fields, write `struct %s = %s`", custom.Name, name)
	diags := problem(t.Span, hint, "%s loses its field %s when it is serialized: it is marshalled by the method of the embedded %s", name, field.Name(), embedded.Name())
	diags[0].Warning, diags[0].Related = true, []dsl.Related{{Span: s.spanOf(field), Message: "the field is here"}}
	return diags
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
	case t.triesToMarshal(), opaqueField(t.base) != nil:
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
