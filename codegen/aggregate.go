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
		if x.Method != nil && v.typ.IsCustomPointer() {
			passed = append(passed, v.at)
		}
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
		a.sum(i, x, g, values[0])
	case dsl.FunctionAvg:
		a.average(x, g, values[0])
	case dsl.FunctionMin, dsl.FunctionMax:
		a.extreme(i, x, g, values[0])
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
		for v.typ.Kind == dsl.KindOptional {
			pointers = append(pointers, v.at)
			at := pointee(v.typ, v.at)
			if v.typ.Elem.Array { // which is wanted whole, and not only for its elements
				at = v.at.deref().operand()
			}
			v = value{v.typ.Elem, at}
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
	if v.typ.Kind == t.Kind && isPlain(v.typ) {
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
		add, term = "AddUnsigned", a.converted(v, wordType)
	}
	own, other := a.newSlot(x, sumType())
	g.adding = append(g.adding, own.dot(add).code().Call(term))
	a.merging = append(a.merging, own.dot("Merge").code().Call(other.code()))
	return own
}

// checkedTotal returns a call that gives the total of a sum, or its overflow.
func (a *accumulator) checkedTotal(x *dsl.Aggregate, total place) jen.Code {
	t, name := x.Field.Type.Present(), jen.Lit(spellAggregate(x))
	method, function := "Int64", "SumAs"
	switch t.Kind {
	case dsl.KindFloat64:
		method, function = "Float64", "FloatSumAs"
	case dsl.KindUint64:
		method = "Uint64"
	case dsl.KindDuration:
		return total.dot("Duration").code().Call(name)
	}
	if t.Go == nil {
		return total.dot(method).code().Call(name)
	}
	return a.newImpl(function).Types(a.goType(t)).Call(total.code(), name)
}

func (a *accumulator) sum(i int, x *dsl.Aggregate, g *guard, v value) {
	if x.Method != nil {
		a.sumByMethod(i, x, g, v)
		return
	}
	checked := a.checkedTotal(x, a.total(x, g, v))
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

// A running is a slot that starts from its first value, since the zero one may be neither neutral nor valid.
type running struct {
	own, other           place
	isEmpty, otherIsUsed jen.Code
}

func (a *accumulator) newRunning(x *dsl.Aggregate, g *guard, t *dsl.Type) running {
	i := len(a.slots)
	own, other := a.newSlot(x, t)
	if t.IsCustomPointer() {
		return running{own, other, own.isNil(), other.notNil()}
	}
	count, otherCount := a.counter(g, x)
	if s := &a.slots[i]; x.Method != nil && a.shape(t).hasCustom {
		s.Type, s.counter = &dsl.Type{Kind: dsl.KindOptional, Elem: t}, count
	}
	return running{own, other, count.code().Op("==").Lit(0), otherCount.code().Op(">").Lit(0)}
}

// keepBetter is for a slot with one of the values that it has been offered. It
// takes the first, and then each that beats it.
func (a *accumulator) keepBetter(g *guard, best running, offered, offeredWins, otherWins jen.Code) {
	isEmptyOr := func(wins jen.Code) jen.Code { return jen.Add(best.isEmpty).Op("||").Add(wins) }
	g.adding = append(g.adding, jen.If(isEmptyOr(offeredWins)).Block(best.own.set(offered)))
	a.merging = append(a.merging, jen.If(jen.Add(best.otherIsUsed).Op("&&").Parens(isEmptyOr(otherWins))).Block(best.own.set(best.other.code())))
}

func (a *accumulator) extreme(i int, x *dsl.Aggregate, g *guard, v value) {
	best := a.newRunning(x, g, v.typ)
	own := best.own
	operator, test := "<", "IsMin"
	if x.Function == dsl.FunctionMax {
		operator, test = ">", "IsMax"
	}
	var order string
	if x.Method != nil {
		order = a.orderFunc(i, x, v.typ)
	}
	wins := func(rival place) jen.Code {
		switch {
		case x.Method != nil:
			return jen.Id(order).Call(rival.code(), own.code()).Op(operator).Lit(0)
		case isFloat(v.typ):
			return a.impl(test+"Float").Call(a.converted(value{v.typ, rival}, doubleType), a.converted(value{v.typ, own}, doubleType))
		case v.typ.Kind == dsl.KindTime:
			return a.impl(test+"Time").Call(rival.code(), own.code())
		}
		return jen.Add(a.convert(value{v.typ, rival}, v.typ)).Op(operator).Add(own.code())
	}
	a.keepBetter(g, best, a.convert(v, v.typ), wins(v.at), wins(best.other))
	a.yield(x, g, own.code())
}

func (a *accumulator) distinct(i int, x *dsl.Aggregate, g *guard, values []value) {
	id := a.newIdentity("Value"+strconv.Itoa(i+1), "what the aggregate "+x.Field.Name+" of the window "+a.Name+" counts", x.Paths, values, a.needPacking(values))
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
	keepsPart := func(x *dsl.Aggregate) bool {
		isExtreme := x.Function == dsl.FunctionMin || x.Function == dsl.FunctionMax
		return keepsTuples(x) || isExtreme && a.shape(x.Paths[0].Type().Present()).shares
	}
	isNeeded := slices.ContainsFunc(a.Window.Aggregates, keepsPart) || slices.ContainsFunc(a.Window.Aggregates[i+1:], isFold)
	if !isNeeded || !a.structShape(a.stream).shares {
		return a.tuple.code()
	}
	return a.impl("OwnCopy").Call(a.tuple.code(), a.helperFunc(a.stream, verbCopy))
}
