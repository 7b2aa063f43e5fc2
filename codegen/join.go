package codegen

import (
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// joinLiteral returns a topoimpl.Join.
func (o *operator) joinLiteral() jen.Code {
	left, right := o.Inputs[0], o.Inputs[1]
	key, rightKey := o.joinKeys()
	elements := append(o.heading(), keyed("Left", o.joinInput(0, key)), keyed("Right", o.joinInput(1, rightKey)))
	if o.Join.Lower != 0 {
		elements = append(elements, keyed("Lower", o.duration(o.Join.Lower)))
	}
	if o.Join.Upper != 0 {
		elements = append(elements, keyed("Upper", o.duration(o.Join.Upper)))
	}
	if o.Join.Tumbling != nil {
		// A variable, so that the time of a result costs no loading of a zone.
		shape := o.privateName("Shape")
		o.declare(comment("%s has the windows of the join %s.", shape, o.Name).Var().Id(shape).Op("=").Add(o.windowShape(*o.Join.Tumbling)))
		elements = append(elements, keyed("Tumbling", jen.Id(shape)))
	}
	elements = append(elements, keyed("Output", o.streamOf(dsl.Feed{Stream: o.result()})), keyed("Pair", o.pairFunc()))
	return o.impl("Join").Types(o.tupleType(left.Feed), o.tupleType(right.Feed), o.goType(key.comparable()), jen.Id(o.result().GoName)).Add(literal(elements...))
}

// joinKeys returns identities of one Go type. Where the inputs' keys have different ones, a number
// or a string is converted. Anything else, such as an array and a slice, is packed by each input.
func (o *operator) joinKeys() (left, right identity) {
	first, second := o.keyValues(o.Inputs[0]), o.keyValues(o.Inputs[1])
	converts := slices.EqualFunc(first, second, func(a, b value) bool { return isBasic(a.typ) || isSameGoType(a.typ, b.typ) })
	left = o.newIdentity("Key", "a key of the join "+o.Name, o.Inputs[0].Keys, first, !converts || o.needPacking(first))
	if converts {
		return left, left
	}
	return left, o.newIdentity("SecondKey", "a key of the second input of the join "+o.Name, o.Inputs[1].Keys, second, true)
}

func (o *operator) joinInput(side int, key identity) jen.Code {
	in := o.Inputs[side]
	elements := append([]jen.Code{keyed("Name", jen.Lit(o.result().Fields[side].Name))}, o.timedLink(in)...)
	if in.Optional {
		elements = append(elements, keyed("Optional", jen.True()))
	}
	elements = append(elements, keyed("KeyOf", o.keyOf(key, in)))
	return o.impl("JoinInput").Types(o.tupleType(in.Feed), o.goType(key.comparable())).Add(literal(elements...))
}

func (o *operator) pairFunc() jen.Code {
	pair := o.local("pair")
	var params, elements, unwrap []jen.Code
	for side, pointer := range []place{o.local("left"), o.local("right")} {
		in, field := o.Inputs[side], o.result().Fields[side].GoName
		params = append(params, pointer.code().Op("*").Add(o.tupleType(in.Feed)))
		switch tuple := tupleOf(in, pointer); {
		case !in.Optional:
			elements = append(elements, keyed(field, tuple.code()))
		case in.SetAside():
			unwrap = append(unwrap, when(pointer.notNil(), stmts{pair.dot(field).set(tuple.address())})...)
		default:
			elements = append(elements, keyed(field, pointer.code()))
		}
	}
	result := jen.Id(o.result().GoName).Values(elements...)
	list := stmts{jen.Return(result)}
	if len(unwrap) > 0 {
		list = append(append(stmts{pair.code().Op(":=").Add(result)}, unwrap...), jen.Return(pair.code()))
	}
	return jen.Func().Params(params...).Id(o.result().GoName).Block(list...)
}

// pairInstant returns the event time of the local t, a result of the join.
func (o *operator) pairInstant() stmts {
	t, left, right := o.local("t"), o.Inputs[0], o.Inputs[1]
	first, second := t.dot(o.result().Fields[0].GoName), t.dot(o.result().Fields[1].GoName)
	var list stmts
	if left.Optional && right.Optional {
		list = when(first.isNil().Op("&&").Add(second.isNil()), stmts{jen.Return(o.impl("NoInstant"))})
	}
	if left.Optional {
		list = append(list, when(first.isNil(), stmts{jen.Return(o.lastChance(o.instant(right.Stream, second), -o.Join.Lower))})...)
	}
	if right.Optional {
		list = append(list, when(second.isNil(), stmts{jen.Return(o.lastChance(o.instant(left.Stream, first), o.Join.Upper))})...)
	}
	return append(list, jen.Return(jen.Id("max").Call(o.instant(left.Stream, first), o.instant(right.Stream, second))))
}

// lastChance returns the event time of a tuple with no partner. In an interval
// join, one could have come up to reach after it.
func (o *operator) lastChance(own jen.Code, reach time.Duration) jen.Code {
	switch {
	case o.Join.Tumbling != nil:
		return jen.Id(o.privateName("Shape")).Dot("Last").Call(own)
	case reach > 0:
		return o.impl("InstantAfter").Call(own, o.duration(reach))
	}
	return own
}
