package codegen

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// maxHashWords is the most words that topoimpl.HashWords takes without allocating.
const maxHashWords = 4

// keyLiteral returns the topoimpl.Key of a subscription.
func (g *generator) keyLiteral(in *dsl.Input) jen.Code {
	var paths []string
	var values []value
	for _, path := range in.Keys {
		paths = append(paths, path.String())
		if !g.isEmpty(path.Type()) {
			values = append(values, value{path.Type(), g.follow(in, path)})
		}
	}

	f := g.newBody()
	tuple := g.param("t", len(values) > 0).Add(g.tupleType(in.Feed))
	elements := []jen.Code{
		keyed("Name", jen.Lit(strings.Join(paths, ", "))),
		keyed("Append", jen.Func().Params(g.id("b").Add(byteSlice()), tuple).Add(f.appender(f.keyAll(values, true), true))),
	}
	if hash := g.directHash(values); hash != nil {
		elements = append(elements, keyed("Hash", jen.Func().Params(tuple).Uint64().Block(jen.Return(hash))))
		if s := g.structShape(in.Stream); in.Grouping == dsl.GroupingFields && !in.SetAside() && s.holdsMemory && !s.shares {
			size := g.callHelper(in.Stream, verbSize, g.local("t"))
			results := jen.Params(jen.Uint64(), jen.Int())
			elements = append(elements, keyed("Measure", jen.Func().Params(tuple).Add(results).Block(jen.Return(hash, size))))
		}
	}
	return g.impl("Key").Types(g.tupleType(in.Feed)).Add(literal(elements...))
}

// follow returns where a path leads from the local t, a tuple of the subscription.
func (g *generator) follow(in *dsl.Input, path dsl.Path) place {
	at := g.local("t")
	if in.SetAside() {
		at = at.dot("Tuple")
	}
	return at.along(path)
}

// along returns where a path leads from the struct at p.
func (p place) along(path dsl.Path) place {
	for _, field := range path {
		p = p.dot(field.GoName)
	}
	return p
}

// directHash returns the hash of a key that needs no buffer, and otherwise nil.
func (g *generator) directHash(values []value) jen.Code {
	if len(values) == 1 {
		switch v := values[0]; v.typ.Kind {
		case dsl.KindString:
			return g.impl("HashString").Call(g.plain(v.typ, v.at))
		case dsl.KindBytes:
			return g.impl("HashBytes").Call(g.plain(v.typ, v.at))
		}
	}
	var words []jen.Code
	for _, v := range values {
		more := g.keyWords(v.typ, v.at)
		if more == nil {
			return nil
		}
		words = append(words, more...)
	}
	switch {
	case len(words) == 0, len(words) > maxHashWords:
		return nil
	case len(words) == 1:
		return g.impl("HashWord").Call(words...)
	default:
		return g.impl("HashWords").Call(words...)
	}
}

// keyWords returns the uint64s that stand for a scalar or a time in a key, and
// nil for any other type.
func (g *generator) keyWords(t *dsl.Type, v place) []jen.Code {
	switch t.Kind {
	case dsl.KindTime:
		return []jen.Code{jen.Uint64().Call(v.dot("Unix").code().Call()), jen.Uint64().Call(v.dot("Nanosecond").code().Call())}
	case dsl.KindBool:
		return []jen.Code{jen.Uint64().Call(g.toBits(t, v))}
	case dsl.KindFloat32:
		return []jen.Code{g.impl("FloatWord").Call(jen.Float64().Call(v.code()))}
	case dsl.KindFloat64:
		return []jen.Code{g.impl("FloatWord").Call(g.plain(t, v))}
	case dsl.KindUint64:
		return []jen.Code{g.plain(t, v)}
	}
	if width(t) == 0 {
		return nil
	}
	return []jen.Code{jen.Uint64().Call(v.code())}
}

func (g *generator) keyMethod(s *dsl.Struct, name string, last bool) jen.Code {
	f := g.newBody()
	list := f.keyAll(g.fieldsOf(s, g.local("t")), last)
	return g.method(s, name, g.id("b").Add(byteSlice())).Add(f.appender(list, g.structShape(s).hasCustom))
}

// keyAll is key for a sequence of values, none of them empty.
func (f *body) keyAll(values []value, last bool) stmts {
	var list stmts
	for i, v := range values {
		list = append(list, f.key(v.typ, v.at, last && i == len(values)-1)...)
	}
	return list
}

// key appends the key encoding of v to b. If v is last in the key, then its
// final string, bytes or custom value needs no length.
func (f *body) key(t *dsl.Type, v place, last bool) stmts {
	switch t.Kind {
	case dsl.KindString:
		return stmts{f.keyBytes("AppendString", f.plain(t, v), last)}
	case dsl.KindBytes:
		return stmts{f.keyBytes("AppendKeyBytes", f.plain(t, v), last)}
	case dsl.KindList:
		elements := f.eachElement(v, func(elem place) stmts { return f.key(t.Elem, elem, false) })
		return append(stmts{f.push(f.impl("AppendKeyLen"), v.length())}, elements...)
	case dsl.KindOptional:
		return f.optional(v, f.key(t.Elem, pointee(t, v), false))
	case dsl.KindStruct:
		return f.keyStruct(t, v, last)
	case dsl.KindCustom:
		return f.keyCustom(t.Custom, v, last)
	}
	var list stmts
	for _, word := range f.keyWords(t, v) {
		list = append(list, f.push(f.impl("AppendWord"), word))
	}
	return list
}

func (f *body) keyBytes(withLength string, content *jen.Statement, last bool) jen.Code {
	if last {
		return f.push(jen.Id("append"), content.Op("..."))
	}
	return f.push(f.impl(withLength), content)
}

func (f *body) keyStruct(t *dsl.Type, v place, last bool) stmts {
	switch s := f.shape(t); {
	case f.isEmpty(t):
		return nil
	case f.isInline(t.Struct):
		return f.keyAll(f.fieldsOf(t.Struct, v), last)
	case last && s.openEnded:
		return f.pushStruct(t.Struct, verbKeyTail, v, s.hasCustom)
	default:
		return f.pushStruct(t.Struct, verbKey, v, s.hasCustom)
	}
}

func (f *body) keyCustom(c *dsl.Custom, v place, last bool) stmts {
	if marshalsInPlace(c) {
		raw, steps := f.marshal(c, v)
		return append(steps, f.keyBytes("AppendKeyBytes", raw.code(), last))
	}
	appender := "AppendKeyCustom"
	if last {
		appender = "AppendKeyTail"
	}
	serialize := f.serializer(c, v)
	if c.Type.Pointer {
		serialize = f.impl("NotNil").Call(serialize)
	}
	present := f.tryPush(f.impl(appender), jen.Lit(c.Name), serialize)
	return orIfNil(c, v, present, f.keyBytes("AppendString", f.impl("NilKey"), last))
}
