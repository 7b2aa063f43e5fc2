package codegen

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// isBasic reports whether t is a number, a boolean or a string, under whatever name.
func isBasic(t *dsl.Type) bool { return width(t) > 0 || t.Kind == dsl.KindString }

// isPlain reports whether a basic type, or bytes, is the very Go type that its kind stands for.
func isPlain(t *dsl.Type) bool {
	_, isDefined := types.Unalias(t.Go).(*types.Named)
	return !isDefined && !isWordSized(t) && !t.Array && !hasNamedBytes(t)
}

// isWordSized reports whether t is as wide as the machine's word, as an int is.
func isWordSized(t *dsl.Type) bool {
	if t.Go == nil || width(t) == 0 {
		return false
	}
	basic, ok := t.Go.Underlying().(*types.Basic)
	return ok && (basic.Kind() == types.Int || basic.Kind() == types.Uint)
}

// hasNamedBytes reports whether t is bytes whose elements are of a defined type.
func hasNamedBytes(t *dsl.Type) bool {
	if t.Go == nil || t.Kind != dsl.KindBytes {
		return false
	}
	_, isDefined := types.Unalias(t.Go.Underlying().(interface{ Elem() types.Type }).Elem()).(*types.Named)
	return isDefined
}

// plain returns a number, boolean, string or bytes as the Go type that its kind stands for.
func (g *generator) plain(t *dsl.Type, v place) *jen.Statement {
	switch {
	case hasNamedBytes(t):
		return g.impl("AsBytes").Call(sliceOf(t, v))
	case t.Kind == dsl.KindBytes:
		return sliceOf(t, v)
	case isPlain(t):
		return v.code()
	}
	return g.goType(&dsl.Type{Kind: t.Kind}).Call(v.code())
}

// typed undoes plain for a basic type. Its result is a goType(t).
func (g *generator) typed(t *dsl.Type, plain jen.Code) jen.Code {
	if !g.canSpell(t.Go) {
		t = &dsl.Type{Kind: t.Kind, Go: t.Go.Underlying()}
	}
	if isPlain(t) {
		return plain
	}
	return g.goType(t).Call(plain)
}

// setBasic sets v, which is of a basic type, to a goType(t).
func (g *generator) setBasic(t *dsl.Type, v place, to jen.Code) jen.Code {
	switch {
	case g.canSpell(t.Go):
		return v.set(to)
	case t.Kind == dsl.KindString:
		return g.impl("SetString").Call(v.address(), to)
	case t.Kind == dsl.KindBool:
		return g.impl("SetBool").Call(v.address(), to)
	}
	return g.impl("SetNumber").Call(v.address(), to)
}

// setBytes sets v, which is a slice of bytes, to a []byte.
func (g *generator) setBytes(t *dsl.Type, v place, to jen.Code) jen.Code {
	if hasNamedBytes(t) {
		return g.impl("SetBytes").Call(v.address(), to)
	}
	return v.set(to)
}

// sliceOf returns a list, or bytes, as a slice.
func sliceOf(t *dsl.Type, v place) *jen.Statement {
	if t.Array {
		return v.index(":").code()
	}
	return v.code()
}

// pointee returns what the optional at v points to, for its parts to be reached.
func pointee(t *dsl.Type, v place) place {
	_, isDefined := types.Unalias(t.Go).(*types.Named)
	switch elem := t.Elem; {
	case elem.Array: // which Go indexes, slices and measures through a pointer
		return v
	case isDefined && (elem.Kind == dsl.KindTime || elem.Custom != nil || elem.Struct != nil && elem.Struct.Go == nil):
		return v.deref().operand() // since a defined pointer type has no methods
	}
	return v.deref()
}

// allocate points the optional at v to a zero value.
func (g *generator) allocate(t *dsl.Type, v place) jen.Code {
	if !g.canSpell(t.Elem.Go) {
		return v.set(g.impl("NewLike").Call(v.code()))
	}
	return v.set(jen.New(g.goType(t.Elem)))
}

// convert returns v as a goType(to). The two types have one encoding, as a UserID and a long do.
func (g *generator) convert(v value, to *dsl.Type) jen.Code {
	switch {
	case g.canSpell(to.Go) && isSameGoType(v.typ, to):
		return v.at.code()
	case isBasic(to):
		return g.goType(to).Call(v.at.code())
	}
	f, converted := g.newBody(), g.local("converted")
	decode := jen.Func().Params(converted.code().Op("*").Add(g.goType(to)), g.id("d").Op("*").Add(g.impl("Decoder"))).Block(f.decode(to, converted.deref())...)
	return g.newImpl("Recode").Call(g.encoderOf(v), decode)
}

// encoderOf returns a topoimpl.AppendFunc that encodes v.
func (g *generator) encoderOf(v value) jen.Code {
	f := g.newBody()
	f.buffer = g.local("dst") // since v may be part of a b
	return jen.Func().Params(f.buffer.code().Add(byteSlice())).Add(f.appender(f.encode(v.typ, v.at), true))
}

// isSameGoType is for two types with one encoding.
func isSameGoType(a, b *dsl.Type) bool {
	isOfKind := func(t *dsl.Type) bool { return t.Go == nil || isPlain(t) }
	switch {
	case a.Struct != nil, a.Enum != nil, a.Custom != nil, a.Kind == dsl.KindTime, a.Kind == dsl.KindDuration:
		return true
	case a.Go != nil && b.Go != nil:
		return types.Identical(a.Go, b.Go)
	case !isOfKind(a) || !isOfKind(b):
		return false
	}
	return (a.Key == nil || isSameGoType(a.Key, b.Key)) && (a.Elem == nil || isSameGoType(a.Elem, b.Elem))
}
