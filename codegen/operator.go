package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// An operator is a window or a join, with the unexported declarations that it needs.
type operator struct {
	*generator
	*dsl.Component
	decls []jen.Code
	// structs are those among decls that may have helpers.
	structs []*dsl.Struct
	// stored describes a window's accumulator to checkpoints.
	stored *dsl.Struct
}

func (g *generator) operator(c *dsl.Component) *operator {
	if g.operators[c] == nil {
		g.operators[c] = &operator{generator: g, Component: c}
	}
	return g.operators[c]
}

func (o *operator) result() *dsl.Struct { return o.Outputs[0] }

// privateName is unique in the package, since the name of the result is.
func (o *operator) privateName(role string) string { return "topoc" + role + "Of" + o.result().GoName }

func (o *operator) declare(decls ...jen.Code) { o.decls = append(o.decls, decls...) }

func (o *operator) declareStruct(s *dsl.Struct, summary string) {
	var fields []jen.Code
	for _, f := range s.Fields {
		fields = append(fields, jen.Id(f.GoName).Add(o.goType(f.Type)))
	}
	o.declare(comment("%s %s", s.GoName, summary).Type().Id(s.GoName).Struct(fields...))
	o.structs = append(o.structs, s)
}

// declarations must wait until nothing asks for another helper.
func (o *operator) declarations() []jen.Code {
	decls := o.decls
	for _, s := range o.structs {
		decls = append(decls, o.helpersOf(s)...)
	}
	return decls
}

// heading returns the elements that start the literal of a window or a join.
func (o *operator) heading() []jen.Code {
	return append(o.filedAs(o.Named), keyed("Parallelism", jen.Lit(o.Parallelism)))
}

// tupleOf returns the stream's tuple in what a subscription receives, given a pointer to that.
func tupleOf(in *dsl.Input, pointer place) place {
	if in.SetAside() {
		return pointer.dot("Tuple")
	}
	return pointer.deref()
}

var calendarShapes = map[dsl.CalendarUnit]string{dsl.UnitDay: "Days", dsl.UnitWeek: "Weeks", dsl.UnitMonth: "Months"}

// windowShape returns a topoimpl.Shape.
func (g *generator) windowShape(s dsl.Shape) jen.Code {
	switch s.Kind {
	case dsl.ShapeTumbling:
		return g.impl("Tumbling").Call(g.duration(s.Length))
	case dsl.ShapeSliding:
		return g.impl("Sliding").Call(g.duration(s.Length), g.duration(s.Every))
	case dsl.ShapeSession:
		return g.impl("Session").Call(g.duration(s.Length))
	default:
		g.needsZones = g.needsZones || s.Zone != ""
		return g.impl(calendarShapes[s.Unit]).Call(jen.Lit(s.Zone))
	}
}

// instant returns the event time of the tuple at v, in nanoseconds.
func (g *generator) instant(s *dsl.Struct, v place) jen.Code {
	if s.ResultOf != nil {
		return g.callHelper(s, verbInstant, v)
	}
	return g.impl("Instant").Call(v.along(s.Time).code())
}

// instantMethod works out the event time of a result.
func (g *generator) instantMethod(s *dsl.Struct, name string) jen.Code {
	o := g.operator(s.ResultOf)
	if o.Join != nil {
		return g.method(s, name).Int64().Block(o.pairInstant()...)
	}
	rule := "WindowInstant"
	if o.Window.Shape.Kind == dsl.ShapeSession {
		rule = "SessionInstant"
	}
	_, end := o.bounds()
	return g.method(s, name).Int64().Block(jen.Return(g.impl(rule).Call(g.local("t").dot(end.GoName).code())))
}

// timedLink is link, with the path of the input's time if that has one.
func (o *operator) timedLink(in *dsl.Input) []jen.Code {
	if in.Stream.Time == nil {
		return o.link(in)
	}
	return append(o.link(in), keyed("TimedBy", jen.Lit(in.Stream.Time.String())))
}
