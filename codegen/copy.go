package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) copyMethod(s *dsl.Struct, name string) jen.Code {
	f, t := g.newBody(), g.local("t")
	var list stmts
	switch {
	case s.Go != nil && g.isEmpty(structOf(s)):
		list = stmts{jen.Return(g.structGoType(s).Values())}
	case s.Partial:
		u := g.local("u")
		list = slices.Concat(f.copyFields(s, t), stmts{jen.Var().Add(u.code(), g.structGoType(s))}, f.assignFields(s, u, t), stmts{jen.Return(u.code())})
	default:
		list = append(f.copyFields(s, t), jen.Return(t.code()))
	}
	copier := g.param("c", f.usesCopier).Op("*").Add(g.impl("Copier"))
	return g.method(s, name, copier).Add(g.structGoType(s)).Block(list...)
}

// copyFields does not pass over a field that holds no value, since it may have parts that do not travel.
func (f *body) copyFields(s *dsl.Struct, v place) stmts {
	var list stmts
	for _, field := range s.Fields {
		list = append(list, f.copy(field.Type, v.dot(field.GoName))...)
	}
	return list
}

// assignFields fills in a zero struct. The fields that do not travel could not all be named, to be cleared.
func (f *body) assignFields(s *dsl.Struct, to, from place) stmts {
	var list stmts
	sources := f.fieldsOf(s, from)
	for i, field := range f.fieldsOf(s, to) {
		list = append(list, field.at.set(sources[i].at.code()))
	}
	return list
}

// copy turns the shallow copy at v into a deep one, without the fields that do not travel.
func (f *body) copy(t *dsl.Type, v place) stmts {
	if !f.shape(t).shares {
		return nil
	}
	switch t.Kind {
	case dsl.KindBytes:
		return stmts{f.setBytes(t, v, f.copier().Dot("Bytes").Call(f.plain(t, v)))}
	case dsl.KindList:
		elements := f.eachElement(v, func(elem place) stmts { return f.copy(t.Elem, elem) })
		if t.Array {
			return elements
		}
		return append(stmts{v.set(f.qual("slices", "Clone").Call(v.code()))}, elements...)
	case dsl.KindMap:
		return f.copyMap(t, v)
	case dsl.KindOptional:
		return append(stmts{v.set(f.impl("ClonePointer").Call(v.code()))}, when(v.notNil(), f.copy(t.Elem, pointee(t, v)))...)
	case dsl.KindStruct:
		return f.copyStruct(t, v)
	default:
		return f.copyCustom(t, v)
	}
}

func (f *body) copier() *jen.Statement {
	f.usesCopier = true
	return f.id("c")
}

func (f *body) copyStruct(t *dsl.Type, v place) stmts {
	switch s := t.Struct; {
	case !f.isInline(s):
		return stmts{v.set(f.callHelper(s, verbCopy, v, f.copier()))}
	case !s.Partial:
		return f.copyFields(s, v)
	case f.isEmpty(t):
		return stmts{f.impl("Clear").Call(v.address())}
	default:
		sent := f.fresh("sent")
		return slices.Concat(f.copyFields(s, v), stmts{sent.code().Op(":=").Add(v.code()), f.impl("Clear").Call(v.address())}, f.assignFields(s, v, sent))
	}
}

func (f *body) copyMap(t *dsl.Type, m place) stmts {
	defer f.enter()()
	k, v := f.variable("k"), f.variable("v")
	key, entry := f.shape(t.Key), jen.List(k.code(), v.code())
	if !key.shares && !f.shape(t.Elem).shares {
		return stmts{m.set(f.qual("maps", "Clone").Call(m.code()))}
	}
	steps := append(append(f.copy(t.Key, k), f.copy(t.Elem, v)...), m.index(k).set(v.code()))
	if !key.oddEquality {
		return append(stmts{m.set(f.qual("maps", "Clone").Call(m.code()))}, forEach(entry, m.code(), steps)...)
	}
	// The entry of a NaN cannot be replaced, nor that of a key which its serializer changes.
	sent := f.fresh("sent")
	return append(stmts{sent.code().Op(":=").Add(m.code()), m.set(f.impl("EmptyLike").Call(sent.code()))}, forEach(entry, sent.code(), steps)...)
}

func (f *body) copyCustom(t *dsl.Type, v place) stmts {
	c := t.Custom
	var list stmts
	if c.Protobuf && f.canSpell(t.Go) {
		list = stmts{v.set(f.proto("Clone").Call(v.code()).Assert(f.goType(t)))}
	} else {
		list = stmts{v.set(f.impl("CopyCustom").Call(f.copier(), jen.Lit(c.Name), f.serializer(c, v), f.deserializer(t, v)))}
	}
	if c.Type.Pointer {
		return when(v.notNil(), list)
	}
	return list
}
