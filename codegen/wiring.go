package codegen

import (
	"slices"
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// constructor returns the function that joins the user's components into a topology, which has the checks too.
func (g *generator) constructor(checks []jen.Code) jen.Code {
	t := g.topology
	args := []jen.Code{jen.Lit(t.Name)}
	for _, c := range t.Components {
		args = append(args, jen.Line().Add(g.componentLiteral(c)))
	}
	for _, named := range g.storedTypes() {
		args = append(args, jen.Line().Add(g.storedType(named)))
	}
	for _, check := range checks {
		args = append(args, jen.Line().Add(check))
	}
	name := "New" + t.GoName
	return doc(name, "returns the topology "+t.Name+", ready to run.", t.Doc).
		Func().Id(name).Params(g.id("c").Id(g.componentsName())).Op("*").Add(g.topo("Topology")).Block(
		jen.Return(g.impl("NewTopology").Call(append(args, jen.Line())...)),
	)
}

func (g *generator) componentLiteral(c *dsl.Component) jen.Code {
	switch {
	case c.Window != nil:
		return g.operator(c).windowLiteral()
	case c.Join != nil:
		return g.operator(c).joinLiteral()
	}
	elements := g.filedAs(c.Named)
	if !c.Fused {
		elements = append(elements, keyed("Parallelism", jen.Lit(c.Parallelism)))
	}
	if c.Tick > 0 {
		elements = append(elements, keyed("Every", g.duration(c.Tick)), keyed("Tick", jen.Id(boltName(c)).Dot("Tick")))
	}
	if c.Policy != (dsl.Policy{}) {
		elements = append(elements, keyed("Policy", g.policy(c.Policy)))
	}
	if c.Watermark != (dsl.Watermark{}) {
		elements = append(elements, keyed("Watermark", g.watermark(c.Watermark)))
	}
	if len(c.Outputs)+len(c.FailedOutputs) > 0 {
		elements = append(elements, keyed("Outputs", g.outputs(c)))
	}
	if len(c.States) > 0 {
		elements = append(elements, keyed("States", g.states(c)))
	}
	if len(c.Timers) > 0 {
		elements = append(elements, keyed("Timers", g.timers(c)))
	}
	if c.Spout {
		return g.impl("Spout").Add(literal(append(elements, keyed("New", g.taskConstructor(c)))...))
	}
	var inputs []jen.Code
	for _, in := range c.Inputs {
		inputs = append(inputs, g.subscription(c, in))
	}
	return g.impl("Bolt").Types(jen.Id(boltName(c))).Add(literal(append(elements,
		keyed("Inputs", jen.Index().Add(g.impl("Input")).Types(jen.Id(boltName(c))).Add(literal(inputs...))),
		keyed("New", g.taskConstructor(c)),
	)...))
}

func (g *generator) policy(p dsl.Policy) jen.Code {
	var elements []jen.Code
	if p.Retries > 0 {
		elements = append(elements, keyed("Retries", jen.Lit(p.Retries)))
	}
	if p.Backoff > 0 {
		elements = append(elements, keyed("Backoff", g.duration(p.Backoff)))
	}
	if p.Skip {
		elements = append(elements, keyed("Skip", jen.True()))
	}
	return g.impl("Policy").Values(elements...)
}

func (g *generator) outputs(c *dsl.Component) jen.Code {
	var outputs []jen.Code
	for _, s := range c.Outputs {
		outputs = append(outputs, g.streamOf(dsl.Feed{Stream: s}))
	}
	for _, s := range c.FailedOutputs {
		outputs = append(outputs, g.streamOf(dsl.Feed{Stream: s, Failed: true}))
	}
	for _, s := range c.LateOutputs {
		outputs = append(outputs, g.impl("LateOutput").Call(g.streamOf(dsl.Feed{Stream: s})))
	}
	return jen.Index().Add(g.impl("Output"), listLiteral(outputs))
}

func (g *generator) streamOf(feed dsl.Feed) jen.Code {
	stream := jen.Null()
	if feed.Stream.Go == nil {
		stream = jen.Id(feed.Stream.GoName).Values().Op(".")
	}
	stream.Id(g.helper(feed.Stream, verbStream)).Call()
	switch {
	case feed.Failed:
		return g.impl("Failed").Call(stream)
	case feed.Late:
		return g.impl("Late").Call(stream)
	}
	return stream
}

// duration writes d in the largest unit that divides it.
func (g *generator) duration(d time.Duration) jen.Code {
	units := []struct {
		name string
		size time.Duration
	}{
		{"Hour", time.Hour}, {"Minute", time.Minute}, {"Second", time.Second},
		{"Millisecond", time.Millisecond}, {"Microsecond", time.Microsecond}, {"Nanosecond", time.Nanosecond},
	}
	for d%units[0].size != 0 {
		units = units[1:]
	}
	unit := g.qual("time", units[0].name)
	if d == units[0].size {
		return unit
	}
	return jen.Id(strconv.FormatInt(int64(d/units[0].size), 10)).Op("*").Add(unit)
}

func (g *generator) taskConstructor(c *dsl.Component) jen.Code {
	t, task := g.local("t"), g.local("task")
	list := stmts{t.code().Op(":=").Op("&").Id(taskName(c)).Values(keyed("Task", task.code()))}
	for _, s := range c.Outputs {
		emitter := g.impl(emitterName(s)).Types(g.structGoType(s)).Call(task.code(), jen.Lit(s.Name))
		list = append(list, t.dot("Out").dot(s.GoName).set(emitter))
	}
	for _, s := range c.States {
		kind, params := g.stateType(c, s)
		list = append(list, t.dot("State").dot(s.GoName).set(g.impl(kind).Types(params...).Call(task.code(), jen.Lit(s.Name))))
	}
	for _, timer := range c.Timers {
		handle := g.impl("TimerOf").Types(g.goType(keyType(c))).Call(task.code(), jen.Lit(timer.Name))
		list = append(list, t.dot("Timers").dot(timer.GoName).set(handle))
	}
	list = append(list, jen.Return(g.id("c").Dot("New"+c.GoName).Call(t.code())))
	return jen.Func().Params(task.code().Op("*").Add(g.topo("Task"))).Params(g.implementation(c), jen.Error()).Block(list...)
}

// link returns the elements of a literal that say where an input's tuples come from, and how.
func (g *generator) link(in *dsl.Input) []jen.Code {
	var senders []jen.Code
	for _, sender := range in.From {
		senders = append(senders, jen.Lit(sender.Name))
	}
	return []jen.Code{
		keyed("Stream", g.streamOf(in.Feed)),
		keyed("From", jen.Index().String().Values(senders...)),
		keyed("By", g.grouping(in)),
	}
}

func (g *generator) subscription(c *dsl.Component, in *dsl.Input) jen.Code {
	elements := append(g.link(in), keyed("Handler", g.handler(c, in)))
	if c.Key != nil && in.Grouping == dsl.GroupingFields {
		elements = append(elements, keyed("StateKey", g.keyBinding(c, in)))
	}
	if in.Ordered {
		elements = append(elements, keyed("Ordered", g.order(in)))
	}
	if hasDeadLetters(c, in) {
		elements = append(elements, keyed("Failed", g.impl("DeadLetters").Types(g.tupleType(in.Feed))))
	}
	return g.impl("Subscription").Types(jen.Id(boltName(c)), g.tupleType(in.Feed)).Add(literal(elements...))
}

// hasDeadLetters reports whether the tuples that fail in an input of c have a subscriber.
func hasDeadLetters(c *dsl.Component, in *dsl.Input) bool {
	return !in.SetAside() && slices.Contains(c.FailedOutputs, in.Stream)
}

// grouping calls the function in package topoimpl that is named after the grouping.
func (g *generator) grouping(in *dsl.Input) jen.Code {
	name := dsl.GoName(in.Grouping.String())
	if in.Grouping == dsl.GroupingNone {
		name = "Fused" // planning leaves no other `none`
	}
	by := g.impl(name)
	switch {
	case in.Grouping.TakesKey():
		return by.Call(g.keyLiteral(in))
	case in.Grouping == dsl.GroupingCustom:
		return by.Call(jen.Lit(in.Router.Name), g.id("c").Dot("New"+in.Router.GoName))
	default:
		return by.Types(g.tupleType(in.Feed)).Call()
	}
}

// handler returns a function that finds a bolt's handler. It unwraps a Func
// adapter, which saves two calls for each tuple.
func (g *generator) handler(c *dsl.Component, in *dsl.Input) jen.Code {
	b, f, ok := g.local("b"), g.local("f"), g.local("ok")
	var list stmts
	if c.HasFunc() {
		unwrap := jen.List(f.code(), ok.code()).Op(":=").Add(b.code()).Assert(jen.Id(funcName(c)))
		list = stmts{jen.If(unwrap, ok.code()).Block(jen.Return(f.code()))}
	}
	return jen.Func().Params(b.code().Id(boltName(c))).
		Func().Params(g.qual("context", "Context"), g.tupleType(in.Feed)).Error().
		Block(append(list, jen.Return(b.dot(in.Handler).code()))...)
}
