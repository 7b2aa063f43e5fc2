package gotypes

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gofield"
	"github.com/topoc-dev/topoc/internal/words"
)

// A layout is the fields of a Go struct that travel, promoted ones included.
type layout struct {
	fields  []layoutField
	partial bool
}

type layoutField struct {
	*dsl.Field
	// own is the field in Go, and first the one that its selector starts with.
	own, first *types.Var
}

func (b *binder) fill(s *dsl.Struct) {
	l := b.layoutOf(s.Go)
	s.Partial = l.partial
	for _, field := range l.fields {
		s.Fields = append(s.Fields, field.Field)
	}
}

func (b *binder) layoutOf(t types.Type) *layout {
	if known, ok := b.layouts.At(t).(*layout); ok {
		return known
	}
	l := &layout{}
	b.layouts.Set(t, l)
	s := t.Underlying().(*types.Struct)
	byName := map[string]layoutField{}
	for i := range s.NumFields() {
		b.path = append(b.path, s.Field(i))
		for _, field := range b.fieldsAt(t, i, l) {
			if first, taken := byName[field.Name]; taken {
				b.refuseDuplicate(field, first)
				continue
			}
			byName[field.Name], l.fields = field, append(l.fields, field)
		}
		b.path = b.path[:len(b.path)-1]
	}
	return l
}

// fieldsAt returns what the field of owner at an index contributes to l.
func (b *binder) fieldsAt(owner types.Type, index int, l *layout) []layoutField {
	s := owner.Underlying().(*types.Struct)
	v, tag := s.Field(index), reflect.StructTag(s.Tag(index))
	var t *dsl.Type
	switch value, isTagged := tag.Lookup("topo"); {
	case v.Name() == "_":
		return nil
	case !gofield.Travels(tag):
		if holdsLock(v.Type(), map[types.Type]bool{}) {
			b.warn("go vet reports each copy; make the field a pointer, or keep it outside the struct",
				"holds a lock, but its struct is copied by value")
		}
		l.partial = true
		return nil
	case isTagged:
		t = b.refuse(`the only value is "-", for a field that does not travel; a field's name is its json tag's`, "has the unknown tag topo:%s", words.Quote(value))
	case v.Name() == unknownFields:
		b.path = b.path[:len(b.path)-1]
		b.refuse("hold the result in a field that has a name", "takes the fields of a window's or join's result")
		b.path = append(b.path, v)
		return nil
	case v.Embedded() && gofield.JSONName(tag) == "" && b.lendsFields(v.Type()):
		return b.promote(owner, index, l)
	case !v.Exported():
		t = b.refuse(b.waysOut(owner, "export it"), "is not exported")
	default:
		t = b.convert(v.Type())
	}
	named := dsl.Named{Name: gofield.Name(v.Name(), tag), GoName: v.Name(), Span: b.spanOf(v)}
	return []layoutField{{&dsl.Field{Named: named, Type: t}, v, v}}
}

// lendsFields reports whether an embedded type is a struct and no leaf.
func (b *binder) lendsFields(t types.Type) bool {
	if _, isStruct := t.Underlying().(*types.Struct); !isStruct {
		return false
	}
	if d := b.declarationOf(t); d != nil {
		b.held = append(b.held, d.Type)
		return d.Kind == dsl.KindStruct
	}
	value := goType{base: t}
	return !value.triesToMarshal() && !value.isProtobuf() && opaqueField(t) == nil
}

// opaqueField returns the first field of a struct that has only unexported ones, as big.Int has.
// The error is then in the field that holds the struct, which is the user's to change.
func opaqueField(t types.Type) *types.Var {
	s, _ := t.Underlying().(*types.Struct)
	var first *types.Var
	for i := 0; s != nil && i < s.NumFields(); i++ {
		switch field := s.Field(i); {
		case field.Exported(), field.Embedded(), field.Name() == unknownFields:
			return nil
		case first == nil && field.Name() != "_" && gofield.Travels(reflect.StructTag(s.Tag(i))):
			first = field
		}
	}
	return first
}

// promote returns the fields of an embedded struct, as its owner has them.
func (b *binder) promote(owner types.Type, index int, l *layout) []layoutField {
	embedded := owner.Underlying().(*types.Struct).Field(index)
	if b.reading.At(embedded.Type()) != nil {
		b.refuseCycle(embedded.Type())
		return nil
	}
	b.reading.Set(embedded.Type(), true)
	inner := b.layoutOf(embedded.Type())
	b.reading.Delete(embedded.Type())
	l.partial = l.partial || inner.partial
	fields := slices.Clone(inner.fields)
	for i := range fields {
		field := &fields[i]
		field.Field = new(*field.Field)
		switch found, at, _ := types.LookupFieldOrMethod(owner, true, b.local, field.first.Name()); {
		case found == field.first && at[0] == index:
		case b.canSelect(embedded):
			field.GoName, field.first = embedded.Name()+"."+field.GoName, embedded
		case field.Type.Kind != 0:
			b.path = append(b.path, field.first)
			field.Type = b.refuse(`rename one of them, export the embedded struct, or tag the field topo:"-" to leave it behind`,
				"cannot be reached, because %s is not exported and %s has another %s", embedded.Name(), b.spell(owner), field.first.Name())
			b.path = b.path[:len(b.path)-1]
		}
	}
	return fields
}

func (b *binder) refuseDuplicate(field, first layoutField) {
	if field.Type.Kind == 0 || first.Type.Kind == 0 {
		return
	}
	if depth := len(b.path); field.own != b.path[depth-1] {
		b.path = append(b.path, field.own)
		defer func() { b.path = b.path[:depth] }()
	}
	b.refuse(`give one of them another name with a json tag, or tag it topo:"-" to leave it behind`,
		"has the name %s, as %s does", words.Quote(field.Name), first.GoName)
	last := &b.diags[len(b.diags)-1]
	last.Related = append(last.Related, dsl.Related{Span: first.Span, Message: "the other one is here"})
}
