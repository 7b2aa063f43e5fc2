package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// An accumulator gathers the code of a window's aggregates. That code has the
// locals a and other, which are accumulators, t and place for the tuple that is
// added, and r for the result.
type accumulator struct {
	*operator
	name   string
	stream *dsl.Struct
	tuple  place // of the stream, even if the input is of its failures

	slots  []slot
	guards []*guard
	// folding comes last in add, since a fold may change its tuple.
	folding       stmts
	merging       stmts // of all but sets and counters
	resultSteps   stmts
	resultUsesErr bool

	sums                 map[string]string // the Go names of slots, by their paths
	usesTuple, usesPlace bool
}

// A slot is a field of an accumulator.
type slot struct {
	*dsl.Field // as checkpoints describe it
	// set is that of a distinct, whose field is described as a list.
	set *identity
	// counter says whether there is a value yet, if a serializer must not be given
	// the zero one. The field is then described as optional, but is no pointer.
	counter place
}

// held is the type of the field in memory, unless it is a set.
func (s slot) held() *dsl.Type {
	if s.counter != "" {
		return s.Type.Elem
	}
	return s.Type
}

// A guard has the aggregates that pass over the same tuples.
type guard struct {
	pointers []place // none of which may be nil
	adding   stmts
	// counter is the Go name of the slot that counts the other tuples, if one is needed.
	counter string
}

func (o *operator) newAccumulator() *accumulator {
	in := o.Inputs[0]
	a := &accumulator{operator: o, name: o.privateName("Accumulator"), stream: in.Stream, tuple: tupleOf(in, o.local("t")), sums: map[string]string{}}
	for i, aggregate := range o.Window.Aggregates {
		a.aggregate(i, aggregate)
	}
	// The parentheses keep this name, and those like it, apart from the user's.
	o.stored = &dsl.Struct{Named: dsl.Named{Name: "window(" + o.Name + ")"}}
	var fields []jen.Code
	for _, s := range a.slots {
		o.stored.Fields = append(o.stored.Fields, s.Field)
		if s.set != nil {
			fields = append(fields, jen.Id(s.GoName).Add(o.impl("Set")).Types(o.goType(s.set.comparable())))
		} else {
			fields = append(fields, jen.Id(s.GoName).Add(o.goType(s.held())))
		}
	}
	o.declare(comment("%s sums up some tuples of one key, in the window %s.", a.name, o.Name).Type().Id(a.name).Struct(fields...))
	return a
}

// newSlot adds a field for an aggregate, and returns it in a and in other.
func (a *accumulator) newSlot(aggregate *dsl.Aggregate, t *dsl.Type) (own, other place) {
	a.slots = append(a.slots, slot{Field: newField(aggregate.Field.Name, aggregate.Field.GoName, t)})
	return a.both(aggregate.Field.GoName)
}

func (a *accumulator) both(goName string) (own, other place) {
	return a.local("a").dot(goName), a.local("other").dot(goName)
}

// guard returns the one for those pointers.
func (a *accumulator) guard(pointers []place) *guard {
	i := slices.IndexFunc(a.guards, func(g *guard) bool { return slices.Equal(g.pointers, pointers) })
	if i < 0 {
		i, a.guards = len(a.guards), append(a.guards, &guard{pointers: pointers})
	}
	return a.guards[i]
}

// counter returns the number of tuples that g has let through, in a and in
// other. It changes after the aggregates do, so it tells them whether they are empty.
func (a *accumulator) counter(g *guard, aggregate *dsl.Aggregate) (own, other place) {
	if g.counter == "" {
		field := newField("count()", "count", int64Type)
		if len(g.pointers) > 0 {
			field = newField("count("+aggregate.Paths[0].String()+")", "countOf"+aggregate.Field.GoName, int64Type)
		}
		g.counter, a.slots = field.GoName, append(a.slots, slot{Field: field})
	}
	return a.both(g.counter)
}

func (a *accumulator) has(functions ...dsl.Function) bool {
	return slices.ContainsFunc(a.Window.Aggregates, func(x *dsl.Aggregate) bool { return slices.Contains(functions, x.Function) })
}

// literal declares the methods of the accumulator, and returns its topoimpl.Accumulator.
func (a *accumulator) literal() jen.Code {
	s := a.Window.Shape
	slides := s.Kind == dsl.ShapeSliding && s.Every < s.Length
	slidesSets := slides && a.has(dsl.FunctionDistinct)
	add := a.addMethod()
	merge, distinct := a.mergeMethods(slidesSets)
	elements := []jen.Code{
		keyed("Aggregates", jen.Lit(spellAggregates(a.Window.Aggregates))),
		keyed("Type", storedName(structOf(a.stored))),
		keyed("Codec", a.impl("Codec").Types(jen.Id(a.name)).Add(literal(keyed("Append", a.encoder()), keyed("Decode", a.decoder())))),
	}
	holdsMemory := slices.ContainsFunc(a.slots, func(s slot) bool { return a.shape(s.held()).holdsMemory })
	if holdsMemory {
		elements = append(elements, keyed("Size", a.measurer()))
	}
	elements = append(elements, keyed("Add", add), keyed("Merge", merge))
	if a.usesPlace {
		elements = append(elements, keyed("UsesOrigin", jen.True()))
	}
	if a.has(dsl.FunctionList) {
		elements = append(elements, keyed("KeepsAll", jen.True()))
	}
	if slides && !holdsMemory && !a.structShape(a.stored).hasCustom {
		elements = append(elements, keyed("IsFlat", jen.True()))
	}
	if slidesSets {
		elements = append(elements, keyed("Distinct", distinct))
	}
	return a.impl("Accumulator").Types(a.tupleType(a.Inputs[0].Feed), jen.Id(a.name)).Add(literal(elements...))
}

// declareMethod declares a method of a pointer to the accumulator, and returns it as a function.
func (a *accumulator) declareMethod(name string, list stmts, params ...jen.Code) jen.Code {
	a.declare(jen.Func().Params(a.id("a").Op("*").Id(a.name)).Id(name).Params(params...).Block(list...))
	return jen.Parens(jen.Op("*").Id(a.name)).Dot(name)
}

func (a *accumulator) addMethod() jen.Code {
	var list stmts
	for _, g := range a.guards {
		steps := g.adding
		if g.counter != "" {
			steps = append(steps, a.local("a").dot(g.counter).code().Op("++"))
		}
		if len(g.pointers) > 0 {
			var conditions []jen.Code
			for _, pointer := range g.pointers {
				conditions = append(conditions, pointer.notNil())
			}
			steps = when(jen.Custom(jen.Options{Separator: "&&"}, conditions...), steps)
		}
		list = append(list, steps...)
	}
	return a.declareMethod("add", append(list, a.folding...),
		a.param("t", a.usesTuple).Op("*").Add(a.tupleType(a.Inputs[0].Feed)), a.param("place", a.usesPlace).Op("*").Add(a.impl("Place")))
}

// mergeMethods returns Merge, and if asked to, a topoimpl.SlidingDistinct.
func (a *accumulator) mergeMethods(slidesSets bool) (merge, distinct jen.Code) {
	others := a.merging
	for _, g := range a.guards {
		if g.counter != "" {
			own, other := a.both(g.counter)
			others = append(others, own.code().Op("+=").Add(other.code()))
		}
	}
	var sets, counting, lending stmts
	for _, s := range a.slots {
		if own, other := a.both(s.GoName); s.set != nil {
			sets = append(sets, own.dot("Merge").code().Call(other.code()))
			counting = append(counting, own.dot("Count").code().Call(other.code(), a.id("change")))
			lending = append(lending, own.set(other.code()))
		}
	}
	param := func(list stmts) jen.Code { return a.param("other", len(list) > 0).Op("*").Id(a.name) }
	if !slidesSets {
		all := slices.Concat(others, sets)
		return a.declareMethod("merge", all, param(all)), nil
	}
	all := append(stmts{a.id("a").Dot("mergeOthers").Call(a.id("other"))}, sets...)
	return a.declareMethod("merge", all, param(all)), a.impl("SlidingDistinct").Types(jen.Id(a.name)).Add(literal(
		keyed("MergeOthers", a.declareMethod("mergeOthers", others, param(others))),
		keyed("Count", a.declareMethod("tallySets", counting, param(counting), a.id("change").Int32())),
		keyed("Lend", a.declareMethod("borrowSets", lending, param(lending))),
	))
}
