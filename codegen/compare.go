package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// compareMethod orders two values of s, which is not empty, by their fields in
// the order declared.
func (g *generator) compareMethod(s *dsl.Struct, name string) jen.Code {
	u := g.local("u")
	left, right := g.fieldsOf(s, g.local("t")), g.fieldsOf(s, u)
	var orders []jen.Code
	for i, field := range left {
		orders = append(orders, g.compare(field.typ, field.at, right[i].at))
	}
	return g.pointerMethod(s, name, u.code().Op("*").Add(g.structGoType(s))).Int().Block(g.firstDifference(orders...)...)
}

// firstDifference returns the first of some comparisons that is not 0, and makes no later one.
func (g *generator) firstDifference(orders ...jen.Code) stmts {
	c, last := g.local("c"), len(orders)-1
	var list stmts
	for _, order := range orders[:last] {
		list = append(list, jen.If(c.code().Op(":=").Add(order), c.code().Op("!=").Lit(0)).Block(jen.Return(c.code())))
	}
	return append(list, jen.Return(orders[last]))
}

// compare returns an expression that orders a and b, as cmp.Compare does.
func (g *generator) compare(t *dsl.Type, a, b place) jen.Code {
	if f := g.plainComparer(t); f != nil {
		return f.Call(a.code(), b.code())
	}
	switch t.Kind {
	case dsl.KindTime:
		return a.dot("Compare").code().Call(b.code())
	case dsl.KindList:
		if isOrdered(t.Elem) {
			return g.qual("slices", "Compare").Call(a.code(), b.code())
		}
		return g.qual("slices", "CompareFunc").Call(a.code(), b.code(), g.valueComparer(t.Elem))
	case dsl.KindMap:
		name := "CompareMaps"
		if t.Key.Kind == dsl.KindBool {
			name = "CompareBoolMaps"
		}
		return g.impl(name).Call(a.code(), b.code(), g.valueComparer(t.Elem))
	case dsl.KindOptional:
		return g.impl("CompareOptionals").Call(a.code(), b.code(), g.pointerComparer(t.Elem))
	case dsl.KindStruct:
		return g.callHelper(t.Struct, verbCompare, a, b.address())
	default:
		return g.compareCustom(t.Custom, a, b)
	}
}

// isOrdered reports whether t satisfies cmp.Ordered.
func isOrdered(t *dsl.Type) bool {
	return t.Kind == dsl.KindString || width(t) > 0 && t.Kind != dsl.KindBool
}

// plainComparer returns the function that orders two values of t, if a package has one.
func (g *generator) plainComparer(t *dsl.Type) *jen.Statement {
	switch {
	case t.Kind == dsl.KindString:
		return g.qual("strings", "Compare")
	case t.Kind == dsl.KindBytes:
		return g.qual("bytes", "Compare")
	case t.Kind == dsl.KindBool:
		return g.impl("CompareBools")
	case isOrdered(t):
		return g.qual("cmp", "Compare")
	}
	return nil
}

func (g *generator) compareCustom(c *dsl.Custom, a, b place) jen.Code {
	bySerialized := func(a, b place) jen.Code {
		return g.impl("CompareCustom").Call(g.serializer(c, a), g.serializer(c, b))
	}
	if !c.Type.Pointer {
		return bySerialized(a, b)
	}
	return g.impl("CompareOptionals").Call(a.code(), b.code(), g.comparer(g.customType(c), bySerialized))
}

// valueComparer returns a func(a, b T) int.
func (g *generator) valueComparer(t *dsl.Type) jen.Code {
	switch f := g.plainComparer(t); {
	case f != nil:
		return f
	case t.Kind == dsl.KindTime:
		return g.goType(t).Dot("Compare")
	case g.isEmpty(t):
		return allEqual(g.goType(t))
	}
	return g.comparer(g.goType(t), func(a, b place) jen.Code { return g.compare(t, a, b) })
}

// pointerComparer returns a func(a, b *T) int.
func (g *generator) pointerComparer(t *dsl.Type) jen.Code {
	pointer := jen.Op("*").Add(g.goType(t))
	switch {
	case g.isEmpty(t):
		return allEqual(pointer)
	case t.Kind == dsl.KindStruct:
		return g.helperFunc(t.Struct, verbCompare)
	}
	return g.comparer(pointer, func(a, b place) jen.Code { return g.compare(t, a.deref(), b.deref()) })
}

// comparer returns a function literal. Its parameters may hide those of an
// outer one, which it never needs.
func (g *generator) comparer(param jen.Code, order func(a, b place) jen.Code) jen.Code {
	a, b := g.local("a"), g.local("b")
	return jen.Func().Params(a.code(), b.code().Add(param)).Int().Block(jen.Return(order(a, b)))
}

func allEqual(param jen.Code) jen.Code {
	return jen.Func().Params(jen.Id("_"), jen.Id("_").Add(param)).Int().Block(jen.Return(jen.Lit(0)))
}
