package codegen

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// callMethod calls the user's Add or Cmp of v, with another value of its type.
func callMethod(m *dsl.Method, v value, operand place) *jen.Statement {
	if v.typ.IsCustomPointer() {
		v.at, operand = v.at.deref(), operand.deref()
	}
	if m.ByPointer {
		return v.at.dot(m.Name).code().Call(operand.address())
	}
	return v.at.dot(m.Name).code().Call(operand.code())
}

// sumByMethod lets Add change or keep both of its operands, so each must be the sum's alone.
func (a *accumulator) sumByMethod(i int, x *dsl.Aggregate, g *guard, v value) {
	sum, term := a.newRunning(x, g, v.typ), a.local("term")
	total := callMethod(x.Method, value{v.typ, sum.own}, term)
	switch isPointer := v.typ.IsCustomPointer(); {
	case isPointer && !x.Method.ByPointer:
		total = jen.New(total)
	case !isPointer && x.Method.ByPointer:
		total = jen.Op("*").Add(total)
	}
	add := func(operand jen.Code) jen.Code {
		return jen.If(term.code().Op(":=").Add(operand), sum.isEmpty).Block(sum.own.set(term.code())).Else().Block(sum.own.set(total))
	}
	ofTuple, ofOther := v.at.code(), sum.other.code()
	if a.shape(v.typ).shares {
		name := a.privateName("Copy" + strconv.Itoa(i+1))
		a.declare(comment("%s copies a term of the aggregate %s of the window %s.", name, x.Field.Name, a.Name).Var().Id(name).Op("=").Add(a.copyFunc(v.typ)))
		ofOther = a.impl("OwnCopy").Call(ofOther, jen.Id(name))
		if slices.ContainsFunc(a.Window.Aggregates, func(y *dsl.Aggregate) bool { return y != x && looksAt(y, x.Paths[0][0]) }) {
			ofTuple = a.impl("OwnCopy").Call(ofTuple, jen.Id(name))
		}
	}
	g.adding = append(g.adding, add(ofTuple))
	a.merging = append(a.merging, jen.If(sum.otherIsUsed).Block(add(ofOther)))
	a.yield(x, g, sum.own.code())
}

// looksAt reports whether an aggregate reads or keeps any part of a field of the stream.
func looksAt(x *dsl.Aggregate, field *dsl.Field) bool {
	return keepsTuples(x) || x.Function == dsl.FunctionFold || slices.ContainsFunc(x.Paths, func(path dsl.Path) bool { return path[0] == field })
}

// orderFunc declares the function that orders values by their method, and returns its name.
// Those that the method calls equal, such as 1.5 and 1.50, go by their bytes and not by their arrival.
func (a *accumulator) orderFunc(i int, x *dsl.Aggregate, t *dsl.Type) string {
	name, left, right := a.privateName("Order"+strconv.Itoa(i+1)), a.local("left"), a.local("right")
	a.declare(comment("%s orders values for the aggregate %s of the window %s.", name, x.Field.Name, a.Name).
		Func().Id(name).Params(left.code(), right.code().Add(a.goType(t))).Int().Block(a.firstDifference(
		callMethod(x.Method, value{t, left}, right),
		a.impl("CompareEncodings").Call(left.address(), right.address(), a.appendFunc(t)),
	)...))
	return name
}
