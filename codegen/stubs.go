package codegen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// A Receiver is a Go type that gets skeletons of methods.
type Receiver struct {
	Name       string
	Pointer    bool
	TypeParams int
	// New says that the type has yet to be declared.
	New bool
}

// Missing is what a package lacks to run a topology.
type Missing struct {
	// Main asks for a main function that runs the topology.
	Main bool
	// Components is the type that has the constructors.
	Components   Receiver
	Constructors []*dsl.Component
	Routers      []*dsl.Router
	// Bolts has a new type for each bolt in Constructors, and the user's types
	// that lack a method.
	Bolts []MissingMethods
	Folds []MissingFold
}

// A MissingFold says which methods the type of a window's fold lacks.
type MissingFold struct {
	Window     *dsl.Component
	Type       Receiver
	Add, Merge bool
}

// MissingMethods are those of a bolt's interface that a type lacks.
type MissingMethods struct {
	Bolt     *dsl.Component
	Type     Receiver
	Handlers []*dsl.Input
	Timers   []*dsl.Timer
	Tick     bool
}

// Stubs returns a Go file with skeletons for what is missing, or nil if nothing
// is. A skeleton ends the run when it is called.
func Stubs(t *dsl.Topology, pkg Package, missing Missing) ([]byte, error) {
	g := newGenerator(t, pkg)
	for _, name := range pkg.Declared {
		g.taken[name] = true
	}
	decls := g.stubs(missing)
	if len(decls) == 0 {
		return nil, nil
	}
	f := jen.NewFile(pkg.Name)
	f.Add(g.imports())
	for _, decl := range decls {
		f.Line().Add(decl)
	}
	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, fmt.Errorf("writing skeletons for topology %s: %w", t.Name, err)
	}
	return out.Bytes(), nil
}

func (g *generator) stubs(m Missing) []jen.Code {
	var decls []jen.Code
	app := m.Components
	if m.Main {
		value := jen.Id(app.Name).Values()
		if app.Pointer {
			value = jen.Op("&").Add(value)
		}
		decls = append(decls, jen.Func().Id("main").Params().Block(g.topo("Main").Call(jen.Id("New"+g.topology.GoName).Call(value))))
	}
	if app.New {
		decls = append(decls, comment("%s implements [%s].", app.Name, g.componentsName()).Type().Id(app.Name).Struct())
	}
	for _, c := range g.topology.Components {
		if slices.Contains(m.Constructors, c) {
			decls = append(decls, g.constructorStub(m, c))
		}
		for _, b := range m.Bolts {
			if b.Bolt == c {
				decls = append(decls, g.boltStubs(b)...)
			}
		}
	}
	for _, f := range m.Folds {
		decls = append(decls, g.foldStubs(f)...)
	}
	for _, r := range m.Routers {
		decls = append(decls, app.method("New"+r.GoName, "makes the router "+r.Name+" for one sending task.").
			Add(g.routerSignature(r)).Block(jen.Return(jen.Nil(), g.unwritten("errors", "New", "the router "+r.Name))))
	}
	return decls
}

func (r Receiver) method(name, summary string) *jen.Statement {
	receiver := r.Name
	if r.Pointer {
		receiver = "*" + receiver
	}
	if r.TypeParams > 0 {
		receiver += "[_" + strings.Repeat(", _", r.TypeParams-1) + "]"
	}
	return comment("%s %s", name, summary).Func().Params(jen.Id(receiver)).Id(name)
}

// unwritten calls a function of the standard library with a complaint.
func (g *generator) unwritten(pkg, function, what string) jen.Code {
	return g.qual(pkg, function).Call(jen.Lit(what + " is not implemented"))
}

func (g *generator) constructorStub(m Missing, c *dsl.Component) jen.Code {
	var value jen.Code
	if c.Spout {
		value = g.topo("SpoutFunc").Call(jen.Func().Params(g.contextParam()).Error().Block(
			comment("Emit through %s.Out, and return topo.ErrDone at the end of the input.", g.local("t")).
				Return(g.unwritten("errors", "New", describe(c))),
		))
	} else {
		i := slices.IndexFunc(m.Bolts, func(b MissingMethods) bool { return b.Bolt == c && b.Type.New })
		value = jen.Op("&").Id(m.Bolts[i].Type.Name).Values(jen.Id("task").Op(":").Add(g.id("t")))
	}
	return m.Components.method("New"+c.GoName, "makes one task of "+describe(c)+".").
		Add(g.constructorSignature(c)).Block(jen.Return(value, jen.Nil()))
}

func (g *generator) foldStubs(f MissingFold) []jen.Code {
	var decls []jen.Code
	unwritten := func(method string) jen.Code {
		return jen.Panic(jen.Lit(method + " of " + f.Type.Name + " is not implemented"))
	}
	if f.Add {
		decls = append(decls, f.Type.method("Add", "takes in one tuple of the window "+f.Window.Name+". Tuples come in no fixed order.").
			Params(g.id("tuple").Add(g.structGoType(f.Window.Inputs[0].Stream))).Block(unwritten("Add")))
	}
	if f.Merge {
		decls = append(decls, f.Type.method("Merge", "takes in all that other holds, and must not change or keep any part of it.").
			Params(g.id("other").Op("*").Id(f.Type.Name)).Block(unwritten("Merge")))
	}
	return decls
}

func (g *generator) boltStubs(b MissingMethods) []jen.Code {
	var decls []jen.Code
	c := b.Bolt
	if b.Type.New {
		decls = append(decls, comment("%s implements [%s].", b.Type.Name, boltName(c)).
			Type().Id(b.Type.Name).Struct(jen.Id("task").Op("*").Id(taskName(c))))
	}
	for _, in := range b.Handlers {
		what := in.Handler + " of " + describe(c)
		var body []jen.Code
		if c.Policy.Skip || hasDeadLetters(c, in) {
			body = []jen.Code{
				comment("An error or a panic would not stop this bolt, only set the tuple aside.").Add(g.unwritten("log", "Fatal", what)),
				jen.Return(jen.Nil()),
			}
		} else {
			body = []jen.Code{jen.Return(g.unwritten("errors", "New", what))}
		}
		summary := "handles one tuple of " + in.String() + "."
		if in.Grouping == dsl.GroupingAll && len(broadcastStates(c)) > 0 {
			summary += " It may set broadcast state, and must do so alike in every task."
		}
		decls = append(decls, b.Type.method(in.Handler, summary).Add(g.handlerSignature(in)).Block(body...))
	}
	for _, timer := range b.Timers {
		decls = append(decls, b.Type.method(timer.Method, fireSummary(timer)).Add(g.fireSignature(c)).
			Block(jen.Return(g.unwritten("errors", "New", timer.Method+" of "+describe(c)))))
	}
	if b.Tick {
		decls = append(decls, b.Type.method("Tick", "is called once in each period.").Add(g.tickSignature()).
			Block(jen.Return(g.unwritten("errors", "New", "Tick of "+describe(c)))))
	}
	return decls
}
