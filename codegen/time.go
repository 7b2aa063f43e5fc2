package codegen

import (
	"slices"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// keepsTime reports whether c is where timed streams start, or has a timer or
// ttl. All other uses of time follow from a source.
func keepsTime(c *dsl.Component) bool {
	return c.Source || len(c.Timers) > 0 || slices.ContainsFunc(c.States, func(s *dsl.State) bool { return s.TTL > 0 })
}

// eventTime returns the function that finds the time of a tuple of s.
func (g *generator) eventTime(s *dsl.Struct) jen.Code {
	t := g.local("t")
	return jen.Func().Params(t.code().Op("*").Add(g.structGoType(s))).Op("*").Add(g.qual("time", "Time")).Block(jen.Return(jen.Op("&").Add(t.along(s.Time).code())))
}

func (g *generator) watermark(w dsl.Watermark) jen.Code {
	var elements []jen.Code
	add := func(field string, d time.Duration) {
		if d > 0 {
			elements = append(elements, keyed(field, g.duration(d)))
		}
	}
	add("Lag", w.Lag)
	add("Idle", w.Idle)
	add("Ahead", w.Ahead)
	if w.SkipLate {
		elements = append(elements, keyed("SkipLate", jen.True()))
	}
	return g.impl("Watermark").Values(elements...)
}

// order returns the topoimpl.Order of an ordered input.
func (g *generator) order(in *dsl.Input) jen.Code {
	compare := g.pointerComparer(&dsl.Type{Kind: dsl.KindStruct, Struct: in.Stream})
	if in.Failed {
		compare = g.impl("CompareFailed").Call(compare)
	}
	return g.impl("Order").Types(g.tupleType(in.Feed)).Values(keyed("Name", jen.Lit(in.Name)), keyed("Compare", compare))
}

// timersField returns the Timers field of c's task type.
func (g *generator) timersField(c *dsl.Component) jen.Code {
	var fields []jen.Code
	for _, timer := range c.Timers {
		fields = append(fields, commentLines(timer.Doc).Id(timer.GoName).Op("*").Add(g.topo("Timer")).Types(g.goType(keyType(c))))
	}
	return comment("Timers each have at most one pending time for a key.").Id("Timers").Struct(fields...)
}

func fireSummary(timer *dsl.Timer) string {
	passing := "watermark"
	if timer.ByClock {
		passing = "wall clock"
	}
	return "is called when the " + passing + " passes a key's timer " + timer.Name + "."
}

func (g *generator) fireSignature(c *dsl.Component) jen.Code {
	return jen.Params(g.contextParam(), g.id("key").Add(g.goType(keyType(c))), g.id("at").Add(g.qual("time", "Time"))).Error()
}

// timers describes the timers of c to the runtime.
func (g *generator) timers(c *dsl.Component) jen.Code {
	key := keyType(c)
	var list []jen.Code
	for _, timer := range c.Timers {
		elements := g.filedAs(timer.Named)
		if timer.ByClock {
			elements = append(elements, keyed("ByClock", jen.True()))
		}
		elements = append(elements, keyed("Key", g.stateKey(c)), keyed("Compare", g.pointerComparer(key)))
		if !g.shape(key).oddEquality {
			elements = append(elements, keyed("Index", g.impl("NativeTimerIndex").Types(g.goType(key))))
		}
		elements = append(elements, keyed("Fire", jen.Id(boltName(c)).Dot(timer.Method)))
		list = append(list, g.impl("KeyedTimer").Types(jen.Id(boltName(c)), g.goType(key)).Add(literal(elements...)))
	}
	return jen.Index().Add(g.impl("Timer")).Types(jen.Id(boltName(c))).Add(literal(list...))
}
