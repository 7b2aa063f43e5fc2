package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func taskName(c *dsl.Component) string { return c.GoName + "Task" }
func boltName(c *dsl.Component) string { return c.GoName + "Bolt" }
func funcName(c *dsl.Component) string { return c.GoName + "Func" }

// describe returns words such as "the bolt split".
func describe(c *dsl.Component) string {
	if c.Spout {
		return "the spout " + c.Name
	}
	return "the bolt " + c.Name
}

// emitterName returns the name, in packages topo and topoimpl, of the emitter for s.
func emitterName(s *dsl.Struct) string {
	if s.Direct {
		return "DirectEmitter"
	}
	return "Emitter"
}

// component returns the types that the user's code for c works with.
func (g *generator) component(c *dsl.Component) []jen.Code {
	decls := []jen.Code{g.taskType(c)}
	if hasKeyStruct(c) {
		owner := "the state of "
		if len(c.Timers) > 0 {
			owner = ""
		}
		decls = append(decls, g.declareStruct(c.Key, "is a key of "+owner+describe(c)+"."))
	}
	if !c.Spout {
		decls = append(decls, g.boltInterface(c))
	}
	if c.HasFunc() {
		decls = append(decls, g.funcAdapter(c)...)
	}
	return decls
}

func (g *generator) taskType(c *dsl.Component) jen.Code {
	fields := []jen.Code{jen.Op("*").Add(g.topo("Task"))}
	if len(c.Outputs) > 0 {
		var emitters []jen.Code
		for _, s := range c.Outputs {
			emitters = append(emitters, jen.Id(s.GoName).Op("*").Add(g.topo(emitterName(s))).Types(g.structGoType(s)))
		}
		fields = append(fields, comment("Out has an emitter for each output stream.").Id("Out").Struct(emitters...))
	}
	if len(c.States) > 0 {
		fields = append(fields, g.stateField(c))
	}
	if len(c.Timers) > 0 {
		fields = append(fields, g.timersField(c))
	}
	return doc(taskName(c), "is one task of "+describe(c)+".", c.Doc).Type().Id(taskName(c)).Struct(fields...)
}

func (g *generator) contextParam() jen.Code { return g.id("ctx").Add(g.qual("context", "Context")) }

func (g *generator) handlerSignature(in *dsl.Input) jen.Code {
	return jen.Params(g.contextParam(), g.id("t").Add(g.tupleType(in.Feed))).Error()
}

func (g *generator) tickSignature() jen.Code {
	return jen.Params(g.contextParam(), g.id("now").Add(g.qual("time", "Time"))).Error()
}

func (g *generator) constructorSignature(c *dsl.Component) jen.Code {
	return jen.Params(g.id("t").Op("*").Id(taskName(c))).Params(g.implementation(c), jen.Error())
}

func (g *generator) routerSignature(r *dsl.Router) jen.Code {
	return jen.Params(g.id("sender").Op("*").Add(g.topo("Task")), g.id("targets").Index().Add(g.topo("TaskID"))).
		Params(g.topo("Router").Types(g.tupleType(r.Feed)), jen.Error())
}

func (g *generator) boltInterface(c *dsl.Component) jen.Code {
	var methods []jen.Code
	for _, in := range c.Inputs {
		summary := "handles one tuple of the stream " + in.Stream.Name
		switch {
		case in.Failed:
			summary += " that another bolt gave up on"
		case in.Late:
			summary += " that was late at its source"
		}
		if in.Ordered {
			summary += ", in the order of event time"
		}
		methods = append(methods, doc(in.Handler, summary+".", in.Doc).Id(in.Handler).Add(g.handlerSignature(in)))
	}
	for _, timer := range c.Timers {
		methods = append(methods, doc(timer.Method, fireSummary(timer), timer.Doc).Id(timer.Method).Add(g.fireSignature(c)))
	}
	if c.Tick > 0 {
		methods = append(methods, comment("Tick is called every %s.", c.Tick).Id("Tick").Add(g.tickSignature()))
	}
	return doc(boltName(c), "is the code of "+describe(c)+".", c.Doc).Type().Id(boltName(c)).Interface(methods...)
}

func (g *generator) funcAdapter(c *dsl.Component) []jen.Code {
	in, f := c.Inputs[0], g.local("f")
	return []jen.Code{
		comment("%s lets a function serve as a [%s].", funcName(c), boltName(c)).
			Type().Id(funcName(c)).Func().Add(g.handlerSignature(in)),
		comment("%s calls %s.", in.Handler, f).
			Func().Params(f.code().Id(funcName(c))).Id(in.Handler).Add(g.handlerSignature(in)).Block(
			jen.Return(f.code().Call(g.id("ctx"), g.id("t"))),
		),
	}
}

// implementation returns the type that the user's constructor for c returns.
func (g *generator) implementation(c *dsl.Component) *jen.Statement {
	if c.Spout {
		return g.topo("Spout")
	}
	return jen.Id(boltName(c))
}

func (g *generator) componentsName() string { return g.topology.GoName + "Components" }

func (g *generator) componentsInterface() jen.Code {
	var methods []jen.Code
	for _, c := range g.topology.Components {
		if !c.IsOperator() {
			methods = append(methods, doc("New"+c.GoName, "is called for each task of "+describe(c)+".", c.Doc).
				Id("New"+c.GoName).Add(g.constructorSignature(c)))
		}
	}
	for _, r := range g.topology.Routers {
		methods = append(methods, comment("New%s is called for each task that sends through the router %s.", r.GoName, r.Name).
			Id("New"+r.GoName).Add(g.routerSignature(r)))
	}
	return comment("%s makes the parts of the topology %s.", g.componentsName(), g.topology.Name).
		Type().Id(g.componentsName()).Interface(methods...)
}
