package codegen

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// keepsTuples reports whether an aggregate holds on to whole tuples.
func keepsTuples(x *dsl.Aggregate) bool {
	return x.Function.Ranks() || x.Function == dsl.FunctionFirst || x.Function == dsl.FunctionLast || x.Function == dsl.FunctionList
}

// orderMethod is compareMethod for tuples that a window keeps. Only those that encode alike are equal.
func (g *generator) orderMethod(s *dsl.Struct, name string) jen.Code {
	t, u := g.local("t"), g.local("u")
	return g.pointerMethod(s, name, u.code().Op("*").Add(g.structGoType(s))).Int().Block(g.firstDifference(
		g.callHelper(s, verbCompare, t.deref(), u.code()),
		g.impl("CompareEncodings").Call(t.code(), u.code(), g.helperFunc(s, verbAppend)),
	)...)
}

// tupleOrder returns orderMethod as a function.
func (a *accumulator) tupleOrder() jen.Code {
	return a.helperFunc(a.stream, verbOrder)
}

// placed returns the tuple that is being added, with its place.
func (a *accumulator) placed() jen.Code {
	a.usesPlace = true
	return a.goType(a.placedType(a.stream)).Values(keyed("Place", a.local("place").deref().code()), keyed("Tuple", a.tuple.code()))
}

func (a *accumulator) firstOrLast(x *dsl.Aggregate, g *guard) {
	best := a.newRunning(x, g, a.placedType(a.stream))
	own, other := best.own, best.other
	loses := ">"
	if x.Function == dsl.FunctionLast {
		loses = "<"
	}
	wins := func(tuple, at place) jen.Code {
		return own.dot("Compare").code().Call(tuple.address(), at.address(), a.tupleOrder()).Op(loses).Lit(0)
	}
	a.keepBetter(g, best, a.placed(), wins(a.tuple, a.local("place").deref()), wins(other.dot("Tuple"), other.dot("Place")))
	a.yield(x, g, own.dot("Tuple").code())
}

func (a *accumulator) list(x *dsl.Aggregate, g *guard) {
	own, other := a.newSlot(x, &dsl.Type{Kind: dsl.KindList, Elem: a.placedType(a.stream)})
	g.adding = append(g.adding, own.set(jen.Append(own.code(), a.placed())))
	a.merging = append(a.merging, own.set(jen.Append(own.code(), other.code().Op("..."))))
	a.yield(x, g, a.impl("InOrder").Call(own.code(), a.tupleOrder()))
}

// ranking is for top and bottom.
func (a *accumulator) ranking(i int, x *dsl.Aggregate, g *guard) {
	heap, other := a.newSlot(x, x.Field.Type)
	rank, limit := a.rankFunc(i, x), jen.Lit(x.Limit)
	offer := stmts{heap.set(a.impl("Offer").Call(heap.code(), limit, a.tuple.address(), rank))}
	if mayRank := a.mayRank(x, heap.index("0")); mayRank != nil {
		offer = when(heap.length().Op("<").Add(limit).Op("||").Add(mayRank), offer)
	}
	g.adding = append(g.adding, offer...)
	a.merging = append(a.merging, heap.set(a.impl("OfferAll").Call(heap.code(), limit, other.code(), rank)))
	a.yield(x, g, a.impl("BestFirst").Call(heap.code(), rank))
}

// mayRank returns a test that turns away most tuples without a call, if the type allows one.
func (a *accumulator) mayRank(x *dsl.Aggregate, worst place) jen.Code {
	v, _ := reach(a.tuple, x.Paths[0])
	bar, _ := reach(worst, x.Paths[0])
	atLeast, worse := ">=", "<"
	if x.Function == dsl.FunctionBottom {
		atLeast, worse = "<=", ">"
	}
	switch {
	case x.Method != nil:
	case isFloat(v.typ): // which may be NaN
		return jen.Op("!").Parens(v.at.code().Op(worse).Add(bar.at.code()))
	case isOrdered(v.typ):
		return v.at.code().Op(atLeast).Add(bar.at.code())
	}
	return nil
}

// rankFunc declares the function that puts the better of two tuples first, and returns its name.
func (a *accumulator) rankFunc(i int, x *dsl.Aggregate) jen.Code {
	t, u := a.local("t"), a.local("u")
	first, _ := reach(t, x.Paths[0])
	second, _ := reach(u, x.Paths[0])
	switch {
	case x.Function == dsl.FunctionTop:
		first, second = second, first
	case isFloat(first.typ) && x.Method == nil:
		// NaN is less than any number, so it comes last only in a descending order.
		first.at, second.at = "-"+second.at, "-"+first.at
	}
	var byValue jen.Code
	switch {
	case x.Method != nil:
		byValue = callMethod(x.Method, first, second.at)
	case first.typ.Kind == dsl.KindTime:
		byValue = a.impl("CompareInstants").Call(first.at.code(), second.at.code())
	default:
		byValue = a.compare(first.typ, first.at, second.at)
	}
	name := a.privateName("Rank" + strconv.Itoa(i+1))
	a.declare(comment("%s orders tuples for the aggregate %s of the window %s, the best first.", name, x.Field.Name, a.Name).
		Func().Id(name).Params(t.code(), u.code().Op("*").Add(a.structGoType(a.stream))).Int().Block(a.firstDifference(
		byValue,
		a.qual("cmp", "Compare").Call(a.instant(a.stream, t), a.instant(a.stream, u)),
		a.callHelper(a.stream, verbOrder, t.deref(), u.code()),
	)...))
	return jen.Id(name)
}
