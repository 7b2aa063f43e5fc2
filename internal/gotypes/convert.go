package gotypes

import (
	"fmt"
	"go/types"
	"strings"
	"unicode"

	"github.com/topoc-dev/topoc/dsl"
)

// convert gives the model of a type that a Go type holds. A faulty one has no kind.
func (b *binder) convert(t types.Type) *dsl.Type {
	d := b.declarationOf(t)
	// A stream takes the fields of its type, which may well hold that type as a leaf.
	if b.reading.At(t) != nil && (d == nil || d.Kind != dsl.KindCustom) {
		return b.refuseCycle(t)
	}
	if d != nil {
		if b.held = append(b.held, d.Type); d.read != nil {
			b.complete(d)
		}
		return d.Type
	}
	for in := b; in != nil; in = in.outer {
		if known, ok := in.nested.At(t).(*dsl.Type); ok {
			return known
		}
	}
	b.reading.Set(t, true)
	result := b.undeclared(t)
	b.reading.Delete(t)
	if result.Kind == 0 {
		return result
	}
	result.Keyable, result.Private, result.Hidden = b.isKeyable(result), b.whyPrivate(result), b.hidden(result.Go) != nil
	if b.countInline(result) > maxInlineFields {
		return b.refuse("give the structs in it names, and export those", "has more than %d fields in anonymous or unexported structs, which is the limit", maxInlineFields)
	}
	b.nested.Set(t, result)
	return result
}

func (b *binder) undeclared(t types.Type) *dsl.Type {
	value := goType{base: t}
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		value = goType{GoType: dsl.GoType{Pointer: true}, base: pointer.Elem()}
	}
	if _, isNamed := types.Unalias(value.base).(*types.Named); !isNamed || value.nilKind() != "" {
		return b.underlying(t)
	}
	switch {
	case value.Pointer && value.isProtobuf():
		return b.nestedLeaf(value)
	case value.Pointer:
	case isFromTime(t, "Time"):
		return &dsl.Type{Kind: dsl.KindTime, Go: t}
	case value.isProtobuf():
		return b.refuse("make it a pointer, *"+b.spell(t), "holds the protobuf message %s by value", b.spell(t))
	case value.triesToMarshal() && value.marshals():
		if field, embedded := value.leftOut(); field != nil {
			return b.refuse("give "+b.spell(t)+" a MarshalBinary of its own, "+b.otherWays(t),
				"holds %s, which would lose its field %s: it is marshalled by the method of the embedded %s", b.spell(t), field.Name(), embedded.Name())
		}
		return b.nestedLeaf(value)
	case value.triesToMarshal():
		has, needs := b.lacksToMarshal(value)
		return b.refuse("give the type "+needs+", "+b.otherWays(t), "holds %s, which has half of binary marshalling: it has %s", b.spell(t), has)
	}
	return b.underlying(t)
}

func isFromTime(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "time"
}

func (b *binder) nestedLeaf(t goType) *dsl.Type {
	named := types.Unalias(t.base).(*types.Named)
	t.Span = b.root.goType.Span
	if named.Obj().Pkg() != b.local {
		t.ImportPath = named.Obj().Pkg().Path()
	}
	// With its type arguments, since the stored bytes depend on them.
	t.Name = named.Obj().Name()
	if _, args, ok := strings.Cut(named.String(), "["); ok {
		t.Name += "[" + args
	}
	return b.leaf(&dsl.Custom{Named: b.nameFor(t.base), Type: t.GoType}, t)
}

// underlying models t by what it is made of, whatever its methods.
func (b *binder) underlying(t types.Type) *dsl.Type {
	result := &dsl.Type{Go: t}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if result.Kind = basicKinds[u.Kind()]; isFromTime(t, "Duration") {
			result.Kind = dsl.KindDuration
		}
	case *types.Pointer:
		result.Kind, result.Elem = dsl.KindOptional, b.convert(u.Elem())
	case *types.Slice:
		result.Kind, result.Elem = dsl.KindList, b.convert(u.Elem())
	case *types.Array:
		result.Kind, result.Elem, result.Array, result.Len = dsl.KindList, b.convert(u.Elem()), true, int(u.Len())
	case *types.Map:
		result.Kind, result.Key, result.Elem = dsl.KindMap, b.convert(u.Key()), b.convert(u.Elem())
		if result.Key.Kind != 0 && (!b.isFlat(u.Key()) || b.isPartial(result.Key)) {
			return b.refuse(dsl.MapKeyRule+"; change the key, "+b.otherWays(t), "holds a map whose key cannot be %s", b.spell(u.Key()))
		}
	case *types.Struct:
		if field := opaqueField(t); field != nil {
			return b.refuse(b.waysOut(t, "export its fields"), "holds %s, whose field %s is not exported", b.spell(t), field.Name())
		}
		result.Kind, result.Struct = dsl.KindStruct, &dsl.Struct{Named: b.nameFor(t), Go: t}
		b.fill(result.Struct)
	}
	switch {
	case result.Kind == 0:
		return b.refuseKind(t)
	case result.Elem != nil && result.Elem.Kind == 0:
		return result.Elem
	case result.Kind == dsl.KindList && result.Elem.Kind == dsl.KindUint8:
		result.Kind, result.Elem = dsl.KindBytes, nil
	}
	return result
}

func (b *binder) refuseCycle(t types.Type) *dsl.Type {
	return b.refuse(b.waysOut(t, "refer to the other value by an id"), "makes the type %s contain itself", b.spell(t))
}

func (b *binder) refuseKind(t types.Type) *dsl.Type {
	var what string
	switch u := t.Underlying().(type) {
	case *types.Chan:
		what = "a channel"
	case *types.Signature:
		what = "a function"
	case *types.Interface:
		what = "an interface"
	case *types.Basic:
		what = map[types.BasicKind]string{
			types.Complex64: "a complex number", types.Complex128: "a complex number",
			types.Uintptr: "an address", types.UnsafePointer: "an unsafe pointer",
		}[u.Kind()]
	}
	if what == "" {
		return b.refuse("go vet shows why; of the generated types, a Go struct can hold enums, structs and streams", "has a type that does not compile")
	}
	return b.refuse(b.waysOut(t, "give it another type"), "holds %s, %s, which cannot be serialized", what, b.spell(t))
}

// nameFor names an undeclared type as Go does, or an anonymous struct after its field.
// The dot keeps the name apart from any that a source declares.
func (b *binder) nameFor(t types.Type) dsl.Named {
	name := types.TypeString(types.Unalias(t), (*types.Package).Name)
	if _, isNamed := types.Unalias(t).(*types.Named); !isNamed {
		name = types.TypeString(b.root.goType.base, (*types.Package).Name) + "." + b.fieldPath()
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	goName := dsl.GoName(strings.Join(parts, "_"))
	named := dsl.Named{Name: name, GoName: goName, Span: b.root.goType.Span}
	// Two packages may have one name.
	for n := 2; b.names[named.GoName]; n++ {
		named.GoName = fmt.Sprint(goName, n)
	}
	for n := 2; b.names[named.Name]; n++ {
		named.Name = fmt.Sprint(name, "#", n)
	}
	b.names[named.Name], b.names[named.GoName] = true, true
	return named
}
