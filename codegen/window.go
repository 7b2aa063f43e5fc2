package codegen

import (
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// windowLiteral returns a topoimpl.Window.
func (o *operator) windowLiteral() jen.Code {
	in := o.Inputs[0]
	elements := append(append(o.heading(), o.timedLink(in)...), keyed("Shape", o.windowShape(o.Window.Shape)))
	var key identity
	keyType := jen.Struct()
	if len(in.Keys) > 0 {
		key = o.newIdentity("Key", "a key of the window "+o.Name, in.Keys, o.keyValues(in))
		keyType = o.goType(key.comparable())
		elements = append(elements, keyed("Key", o.identityKey(key)), keyed("KeyOf", o.keyOf(key, in)))
	}
	a := o.newAccumulator()
	elements = append(elements,
		keyed("Accumulator", a.literal()),
		keyed("Output", o.streamOf(dsl.Feed{Stream: o.result()})),
		keyed("Result", a.resultFunc(key, keyType)),
	)
	return o.impl("Window").Types(o.tupleType(in.Feed), keyType, jen.Id(a.name), jen.Id(o.result().GoName)).Add(literal(elements...))
}

// bounds returns the fields of a window's result that follow its key.
func (o *operator) bounds() (start, end *dsl.Field) {
	fields := o.result().Fields[len(o.Inputs[0].Keys):]
	return fields[0], fields[1]
}

// resultFunc declares the function that makes a result, and returns its name.
func (a *accumulator) resultFunc(id identity, keyType jen.Code) jen.Code {
	in, result, r, key := a.Inputs[0], a.result(), a.local("r"), a.local("key")
	var list stmts
	if id.packer != "" {
		unpack := id.packer.dot("Unpack").code().Call(key.code())
		key = a.local("fields")
		list = append(list, jen.List(key.code(), a.id("err")).Op(":=").Add(unpack), a.failOnError())
	} else if a.resultUsesErr {
		list = append(list, jen.Var().Add(a.id("err")).Error())
	}
	var elements []jen.Code
	for i, path := range in.Keys {
		elements = append(elements, keyed(result.Fields[i].GoName, a.heldPart(id, key, i, path.Type())))
	}
	start, end := a.bounds()
	elements = append(elements, keyed(start.GoName, a.id("start")), keyed(end.GoName, a.id("end")))
	value := jen.Id(result.GoName).Add(literal(append(elements, a.resultElements...)...))
	if len(a.resultSteps) > 0 {
		list = append(append(list, r.code().Op(":=").Add(value)), a.resultSteps...)
		value = r.code()
	}

	name := a.privateName("Result")
	a.declare(comment("%s makes a result of the window %s.", name, a.Name).Func().Id(name).Params(
		a.param("key", len(in.Keys) > 0).Add(keyType), a.id("start"), a.id("end").Add(a.qual("time", "Time")),
		a.param("a", len(a.slots) > 0).Op("*").Id(a.name),
	).Params(jen.Id(result.GoName), jen.Error()).Block(append(list, jen.Return(value, jen.Nil()))...))
	return jen.Id(name)
}

// failOnError is for the function that makes a result.
func (o *operator) failOnError() jen.Code {
	return jen.If(o.local("err").notNil()).Block(jen.Return(jen.Id(o.result().GoName).Values(), o.id("err")))
}

// spellAggregates gives the body of a window's `out` on one line. Checkpoints
// hold the text, so it must not change between releases.
func spellAggregates(list []*dsl.Aggregate) string {
	var lines []string
	for _, aggregate := range list {
		lines = append(lines, spellAggregate(aggregate))
	}
	return strings.Join(lines, "; ")
}

func spellAggregate(aggregate *dsl.Aggregate) string {
	var args []string
	switch aggregate.Function {
	case dsl.FunctionTop, dsl.FunctionBottom:
		args = []string{strconv.Itoa(aggregate.Limit)}
	case dsl.FunctionFold:
		args = []string{aggregate.Field.Type.String()}
	}
	for _, path := range aggregate.Paths {
		args = append(args, path.String())
	}
	text := aggregate.Field.Name + " " + aggregate.Function.String()
	if len(args) > 0 {
		text += "(" + strings.Join(args, ", ") + ")"
	}
	return text
}
