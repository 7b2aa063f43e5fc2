package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) copyMethod(s *dsl.Struct, name string) jen.Code {
	f := g.newBody()
	var list stmts
	for _, v := range g.fieldsOf(s, g.local("t")) {
		list = append(list, f.copy(v.typ, v.at)...)
	}
	copier := g.param("c", f.usesCopier).Op("*").Add(g.impl("Copier"))
	return g.method(s, name, copier).Add(g.structGoType(s)).Block(append(list, jen.Return(g.id("t")))...)
}

// copy turns the shallow copy at v into a deep one.
func (f *body) copy(t *dsl.Type, v place) stmts {
	if !f.shape(t).shares {
		return nil
	}
	switch t.Kind {
	case dsl.KindBytes:
		return stmts{v.set(f.copier().Dot("Bytes").Call(v.code()))}
	case dsl.KindList:
		elements := f.eachElement(v, func(elem place) stmts { return f.copy(t.Elem, elem) })
		return append(stmts{v.set(f.qual("slices", "Clone").Call(v.code()))}, elements...)
	case dsl.KindMap:
		return append(stmts{v.set(f.qual("maps", "Clone").Call(v.code()))}, f.copyEntries(t, v)...)
	case dsl.KindOptional:
		return append(stmts{v.set(f.impl("ClonePointer").Call(v.code()))}, when(v.notNil(), f.copy(t.Elem, v.deref()))...)
	case dsl.KindStruct:
		return stmts{v.set(f.callHelper(t.Struct, verbCopy, v, f.copier()))}
	default:
		return f.copyCustom(t.Custom, v)
	}
}

func (f *body) copier() *jen.Statement {
	f.usesCopier = true
	return f.id("c")
}

func (f *body) copyEntries(t *dsl.Type, m place) stmts {
	if !f.shape(t.Elem).shares {
		return nil
	}
	defer f.enter()()
	k, v := f.variable("k"), f.variable("v")
	return forEach(jen.List(k.code(), v.code()), m.code(), append(f.copy(t.Elem, v), m.index(k).set(v.code())))
}

func (f *body) copyCustom(c *dsl.Custom, v place) stmts {
	list := stmts{v.set(f.impl("CopyCustom").Call(f.copier(), jen.Lit(c.Name), f.serializer(c, v), f.deserializer(c)))}
	if c.Type.Pointer {
		return when(v.notNil(), list)
	}
	return list
}
