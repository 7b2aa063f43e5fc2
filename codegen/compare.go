package codegen

import (
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// compareMethod orders two values of s, which is not empty, by their fields in
// the order declared.
func (g *generator) compareMethod(s *dsl.Struct, name string) jen.Code {
	u := g.local("u")
	orders := g.compareFields(s, g.local("t"), u)
	return g.pointerMethod(s, name, u.code().Op("*").Add(g.structGoType(s))).Int().Block(g.firstDifference(orders...)...)
}

func (g *generator) compareFields(s *dsl.Struct, a, b place) []jen.Code {
	right := g.fieldsOf(s, b)
	var orders []jen.Code
	for i, field := range g.fieldsOf(s, a) {
		orders = append(orders, g.compare(field.typ, field.at, right[i].at))
	}
	return orders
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
	case dsl.KindBool:
		return g.impl("CompareBools").Call(g.plain(t, a), g.plain(t, b))
	case dsl.KindBytes:
		return g.qual("bytes", "Compare").Call(g.plain(t, a), g.plain(t, b))
	case dsl.KindTime:
		return a.dot("Compare").code().Call(b.code())
	case dsl.KindList:
		return g.compareLists(t, a, b)
	case dsl.KindMap:
		return g.compareMaps(t, a, b)
	case dsl.KindOptional:
		if !g.canSpell(t.Elem.Go) {
			return g.comparePresent(a, b, g.compare(t.Elem, pointee(t, a), pointee(t, b)))
		}
		return g.impl("CompareOptionals").Call(a.code(), b.code(), g.pointerComparer(t.Elem))
	case dsl.KindStruct:
		return g.compareStructs(t, a, b)
	default:
		return g.compareCustom(t, a, b)
	}
}

func (g *generator) compareLists(t *dsl.Type, a, b place) jen.Code {
	switch {
	case isOrdered(t.Elem):
		return g.qual("slices", "Compare").Call(sliceOf(t, a), sliceOf(t, b))
	case g.canSpell(t.Elem.Go):
		return g.qual("slices", "CompareFunc").Call(sliceOf(t, a), sliceOf(t, b), g.valueComparer(t.Elem))
	case g.isEmpty(t.Elem):
		return g.qual("cmp", "Compare").Call(a.length(), b.length())
	}
	// The lists may themselves be elements, whose indexes this one must not hide.
	i := (&body{generator: g, depth: 1 + strings.Count(string(a), "[")}).variable("i")
	elements := jen.Func().Params(i.code().Int()).Int().Block(jen.Return(g.compare(t.Elem, a.index(i), b.index(i))))
	return g.impl("CompareElements").Call(a.length(), b.length(), elements)
}

func (g *generator) compareMaps(t *dsl.Type, a, b place) jen.Code {
	name := "CompareMaps"
	switch {
	case sortsByBytes(t) || !g.canSpell(t.Elem.Go):
		return g.impl("CompareCustom").Call(g.encoderOf(value{t, a}), g.encoderOf(value{t, b}))
	case t.Key.Kind == dsl.KindBool:
		name = "CompareBoolMaps"
	}
	return g.impl(name).Call(a.code(), b.code(), g.valueComparer(t.Elem))
}

// comparePresent orders two pointers whose type cannot be named, given the order of what they point to.
func (g *generator) comparePresent(a, b place, order jen.Code) jen.Code {
	return g.impl("ComparePresent").Call(a.code(), b.code(), jen.Func().Params().Int().Block(jen.Return(order)))
}

func (g *generator) compareStructs(t *dsl.Type, a, b place) jen.Code {
	switch {
	case g.isEmpty(t):
		return jen.Lit(0)
	case !g.isInline(t.Struct):
		return g.callHelper(t.Struct, verbCompare, a, b.address())
	}
	orders := g.compareFields(t.Struct, a, b)
	if len(orders) == 1 {
		return orders[0]
	}
	return g.qual("cmp", "Or").Call(orders...)
}

// isOrdered reports whether t satisfies cmp.Ordered.
func isOrdered(t *dsl.Type) bool {
	return t.Kind == dsl.KindString || width(t) > 0 && t.Kind != dsl.KindBool
}

// plainComparer returns the function that orders two values of t, if a package has one.
func (g *generator) plainComparer(t *dsl.Type) *jen.Statement {
	switch {
	case t.Kind == dsl.KindString && isPlain(t):
		return g.qual("strings", "Compare")
	case t.Kind == dsl.KindBytes && isPlain(t):
		return g.qual("bytes", "Compare")
	case t.Kind == dsl.KindBool && isPlain(t):
		return g.impl("CompareBools")
	case isOrdered(t):
		return g.qual("cmp", "Compare")
	}
	return nil
}

func (g *generator) compareCustom(t *dsl.Type, a, b place) jen.Code {
	c := t.Custom
	bySerialized := func(a, b place) jen.Code {
		return g.impl("CompareCustom").Call(g.serializer(c, a), g.serializer(c, b))
	}
	switch {
	case !c.Type.Pointer:
		return bySerialized(a, b)
	case !g.canSpell(t.Go):
		return g.comparePresent(a, b, bySerialized(a, b))
	}
	return g.impl("CompareOptionals").Call(a.code(), b.code(), g.comparer(g.goType(t), bySerialized))
}

// valueComparer returns a func(a, b T) int.
func (g *generator) valueComparer(t *dsl.Type) jen.Code {
	switch f := g.plainComparer(t); {
	case f != nil:
		return f
	case t.Kind == dsl.KindTime:
		return g.goType(t).Dot("Compare")
	case t.Kind == dsl.KindList && !t.Array && isOrdered(t.Elem):
		return g.qual("slices", "Compare")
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
	case t.Kind == dsl.KindStruct && !g.isInline(t.Struct):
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
