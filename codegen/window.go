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
		key = o.windowKey()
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

func (o *operator) windowKey() identity {
	in := o.Inputs[0]
	values := o.keyValues(in)
	return o.newIdentity("Key", "a key of the window "+o.Name, in.Keys, values, o.needPacking(values))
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
	for i, path := range in.Keys {
		list = append(list, r.dot(result.Fields[i].GoName).set(a.heldPart(id, key, i, path.Type())))
	}
	start, end := a.bounds()
	list = append(append(list, r.dot(start.GoName).set(a.id("start")), r.dot(end.GoName).set(a.id("end"))), a.resultSteps...)

	name := a.privateName("Result")
	a.declare(comment("%s fills in a result of the window %s.", name, a.Name).Func().Id(name).Params(
		r.code().Op("*").Id(result.GoName), a.param("key", len(in.Keys) > 0).Add(keyType), a.id("start"), a.id("end").Add(a.qual("time", "Time")),
		a.param("a", len(a.slots) > 0).Op("*").Id(a.name),
	).Error().Block(append(list, jen.Return(jen.Nil()))...))
	return jen.Id(name)
}

// failOnError is for the function that makes a result.
func (o *operator) failOnError() jen.Code {
	return jen.If(o.local("err").notNil()).Block(jen.Return(o.id("err")))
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
