package codegen

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// aggregate gives the accumulator the slots and the code of the window's aggregate i.
func (a *accumulator) aggregate(i int, x *dsl.Aggregate) {
	var values []value
	var pointers []place
	for _, path := range x.Paths {
		v, passed := reach(a.tuple, path)
		values = append(values, v)
		for _, pointer := range passed {
			if !slices.Contains(pointers, pointer) {
				pointers = append(pointers, pointer)
			}
		}
	}
	g := a.guard(pointers)
	a.usesTuple = a.usesTuple || x.Function != dsl.FunctionCount
	switch x.Function {
	case dsl.FunctionCount:
		count, _ := a.counter(g, x)
		a.yield(x, g, count.code())
	case dsl.FunctionSum:
		a.sum(x, g, values[0])
	case dsl.FunctionAvg:
		a.average(x, g, values[0])
	case dsl.FunctionMin, dsl.FunctionMax:
		a.extreme(x, g, values[0])
	case dsl.FunctionDistinct:
		a.distinct(i, x, g, values)
	case dsl.FunctionFirst, dsl.FunctionLast:
		a.firstOrLast(x, g)
	case dsl.FunctionTop, dsl.FunctionBottom:
		a.ranking(i, x, g)
	case dsl.FunctionList:
		a.list(x, g)
	case dsl.FunctionFold:
		a.fold(i, x)
	}
}

// reach returns the value at the end of a path, and the pointers on the way to it.
func reach(tuple place, path dsl.Path) (v value, pointers []place) {
	v.at = tuple
	for _, field := range path {
		v = value{field.Type, v.at.dot(field.GoName)}
		for ; v.typ.Kind == dsl.KindOptional; v = (value{v.typ.Elem, v.at.deref()}) {
			pointers = append(pointers, v.at)
		}
	}
	return v, pointers
}

func (a *accumulator) setResult(field *dsl.Field, value jen.Code) {
	a.resultSteps = append(a.resultSteps, a.local("r").dot(field.GoName).set(value))
}

// yield sets the field of a result. An optional one stays nil if g let no tuple through.
func (a *accumulator) yield(x *dsl.Aggregate, g *guard, result jen.Code) {
	if x.Field.Type.Kind != dsl.KindOptional {
		a.setResult(x.Field, result)
		return
	}
	a.yieldVariable(x, g, stmts{a.id("v").Op(":=").Add(result)})
}

// yieldVariable is yield for steps that declare the local v.
func (a *accumulator) yieldVariable(x *dsl.Aggregate, g *guard, steps stmts) {
	count, _ := a.counter(g, x)
	set := a.local("r").dot(x.Field.GoName).set(a.local("v").address())
	a.resultSteps = append(a.resultSteps, when(count.code().Op(">").Lit(0), append(steps, set))...)
}

// converted returns v as the type t.
func (g *generator) converted(v value, t *dsl.Type) jen.Code {
	if v.typ.Kind == t.Kind {
		return v.at.code()
	}
	return g.goType(t).Call(v.at.code())
}

// total returns the slot that adds up v. The sum and the average of a path share one.
func (a *accumulator) total(x *dsl.Aggregate, g *guard, v value) place {
	path := x.Paths[0].String()
	if goName := a.sums[path]; goName != "" {
		return a.local("a").dot(goName)
	}
	a.sums[path] = x.Field.GoName
	sumType, add, term := a.sumType, "Add", a.converted(v, int64Type)
	if isFloat(v.typ) {
		sumType, term = a.floatSumType, a.converted(v, doubleType)
	} else if v.typ.Kind == dsl.KindUint64 {
		add, term = "AddUnsigned", v.at.code()
	}
	own, other := a.newSlot(x, sumType())
	g.adding = append(g.adding, own.dot(add).code().Call(term))
	a.merging = append(a.merging, own.dot("Merge").code().Call(other.code()))
	return own
}

func (a *accumulator) sum(x *dsl.Aggregate, g *guard, v value) {
	total := a.total(x, g, v)
	method := "Int64"
	switch {
	case isFloat(v.typ):
		method = "Float64"
	case v.typ.Kind == dsl.KindUint64:
		method = "Uint64"
	case v.typ.Kind == dsl.KindDuration:
		method = "Duration"
	}
	checked := total.dot(method).code().Call(jen.Lit(spellAggregate(x)))
	if x.Field.Type.Kind == dsl.KindOptional {
		a.yieldVariable(x, g, stmts{jen.List(a.id("v"), a.id("err")).Op(":=").Add(checked), a.failOnError()})
		return
	}
	a.resultUsesErr = true
	a.resultSteps = append(a.resultSteps, jen.List(a.local("r").dot(x.Field.GoName).code(), a.id("err")).Op("=").Add(checked), a.failOnError())
}

func (a *accumulator) average(x *dsl.Aggregate, g *guard, v value) {
	total := a.total(x, g, v)
	count, _ := a.counter(g, x)
	method := "Mean"
	if v.typ.Kind == dsl.KindDuration {
		method = "MeanDuration"
	}
	a.yield(x, g, total.dot(method).code().Call(count.code()))
}

// keepBetter is for a slot with one of the values that it has been offered. It
// takes the first, and then each that beats it.
func (a *accumulator) keepBetter(x *dsl.Aggregate, g *guard, offered, offeredWins, otherWins jen.Code) {
	own, other := a.both(x.Field.GoName)
	count, otherCount := a.counter(g, x)
	isEmptyOr := func(wins jen.Code) jen.Code { return count.code().Op("==").Lit(0).Op("||").Add(wins) }
	g.adding = append(g.adding, jen.If(isEmptyOr(offeredWins)).Block(own.set(offered)))
	a.merging = append(a.merging, jen.If(otherCount.code().Op(">").Lit(0).Op("&&").Parens(isEmptyOr(otherWins))).Block(own.set(other.code())))
}

func (a *accumulator) extreme(x *dsl.Aggregate, g *guard, v value) {
	own, other := a.newSlot(x, v.typ)
	operator, test := "<", "IsMin"
	if x.Function == dsl.FunctionMax {
		operator, test = ">", "IsMax"
	}
	wins := func(rival place) jen.Code {
		switch {
		case isFloat(v.typ):
			return a.impl(test+"Float").Call(a.converted(value{v.typ, rival}, doubleType), a.converted(value{v.typ, own}, doubleType))
		case v.typ.Kind == dsl.KindTime:
			return a.impl(test+"Time").Call(rival.code(), own.code())
		}
		return rival.code().Op(operator).Add(own.code())
	}
	a.keepBetter(x, g, v.at.code(), wins(v.at), wins(other))
	a.yield(x, g, own.code())
}

func (a *accumulator) distinct(i int, x *dsl.Aggregate, g *guard, values []value) {
	id := a.newIdentity("Value"+strconv.Itoa(i+1), "what the aggregate "+x.Field.Name+" of the window "+a.Name+" counts", x.Paths, values)
	element := id.parts.Fields[0].Type
	if len(values) > 1 {
		id.parts.Name = "distinct(" + a.Name + "." + x.Field.Name + ")"
		element = structOf(id.parts)
	}
	set, _ := a.newSlot(x, &dsl.Type{Kind: dsl.KindList, Elem: element})
	a.slots[len(a.slots)-1].set = &id
	if id.packer != "" {
		g.adding = append(g.adding, id.packer.dot("AddTo").code().Call(set.address(), a.hold(id, values)))
	} else {
		g.adding = append(g.adding, set.dot("Add").code().Call(a.hold(id, values)))
	}
	a.yield(x, g, jen.Int64().Call(set.length()))
}

// fold calls the user's methods.
func (a *accumulator) fold(i int, x *dsl.Aggregate) {
	own, other := a.newSlot(x, x.Field.Type)
	a.folding = append(a.folding, own.dot("Add").code().Call(a.foldedTuple(i)))
	a.merging = append(a.merging, own.dot("Merge").code().Call(other.address()))
	a.setResult(x.Field, own.code())
	named := a.goType(x.Field.Type)
	a.declare(comment("This fails to compile unless the type has the methods that the aggregate %s of the window %s calls.", x.Field.Name, a.Name).
		Var().Id("_").Add(a.impl("Fold")).Types(a.structGoType(a.stream), named).Op("=").Parens(jen.Op("*").Add(named)).Call(jen.Nil()))
}

// foldedTuple returns the tuple for aggregate i, a fold. That may change or keep
// its lists, so it gets a copy unless no other aggregate will look at them again.
func (a *accumulator) foldedTuple(i int) jen.Code {
	isFold := func(x *dsl.Aggregate) bool { return x.Function == dsl.FunctionFold }
	isNeeded := a.has(dsl.FunctionFirst, dsl.FunctionLast, dsl.FunctionTop, dsl.FunctionBottom, dsl.FunctionList) ||
		slices.ContainsFunc(a.Window.Aggregates[i+1:], isFold)
	if !isNeeded || !a.structShape(a.stream).shares {
		return a.tuple.code()
	}
	return a.impl("OwnCopy").Call(a.tuple.code(), a.helperFunc(a.stream, verbCopy))
}
