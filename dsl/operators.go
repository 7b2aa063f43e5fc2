package dsl

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/parser"
)

// An operator is what the checker knows of a window or join, beyond what it knows of any component.
type operator struct {
	ins    []*parser.In
	out    *parser.Out // the first; nil if there is none
	result *typeDecl   // which that declares
	// progress is that of working out the result's fields.
	progress progress
	shape    parser.Word // the keyword of its shape, or "within"
	distinct []keyUse    // to be checked once types are measured
}

// arity is the number of inputs that a window or join has.
func (comp *component) arity() int {
	if comp.Join != nil {
		return 2
	}
	return 1
}

func (c *checker) declareOperator(comp *component) {
	if comp.syntax.Place == parser.InWindow {
		comp.Window = &Window{}
	} else {
		comp.Join = &Join{}
	}
	for _, member := range comp.syntax.Members {
		switch m := member.(type) {
		case *parser.In:
			comp.ins = append(comp.ins, m)
		case *parser.Out:
			c.declareResult(comp, m)
		}
	}
	switch {
	case comp.out == nil && len(comp.syntax.Skipped) == 0:
		c.nameless["stream"]++
	case comp.out == nil, comp.out.Broken:
		for _, w := range comp.syntax.Skipped {
			c.skipped[w.Text] = true // any may have been meant as the result
		}
	}
}

// isMeantAsOperator reports whether a spout or bolt has a shape. That is an error, and
// what else only a window or join may have needs no further one.
func (comp *component) isMeantAsOperator() bool {
	return !comp.IsOperator() && slices.ContainsFunc(comp.syntax.Members, isShape)
}

// skipResults notes the streams that a component would declare if it were a window or join.
func (c *checker) skipResults(decl *parser.Component) {
	for _, member := range decl.Members {
		if out, ok := member.(*parser.Out); ok {
			for _, name := range out.Streams {
				c.skipped[name.Text] = true
			}
		}
	}
}

func (c *checker) checkOperatorOut(comp *component, out *parser.Out) {
	if out != comp.out && !out.Broken {
		c.errorf(out.Keyword, `%s %s has a second "out"`, comp.sort(), quoted(comp.Name)).see(c.span(comp.out.Keyword), "the first one is here").
			hint("a " + comp.sort() + " has one result, which any number of components can take")
	}
	switch {
	case len(out.Streams) == 0:
		comp.namelessOut = true
	case out == comp.out && comp.result.unique && comp.unique:
		comp.emit(comp.result)
	default:
		c.perhapsEmits(comp, out.Streams[0].Text)
	}
}

// admitGrouping reports whether a component can have an input's grouping, or else that it cannot.
func (c *checker) admitGrouping(comp *component, in *input) bool {
	name := in.syntax.Grouping
	switch grouping := GroupingNamed(name.Text); {
	case !comp.IsOperator(), grouping == 0:
		return true
	case in.Stream != nil && in.Stream.Direct && !in.SetAside():
		c.errorf(name, "%s %s cannot take the direct stream %s", comp.sort(), quoted(comp.Name), quoted(in.Stream.Name)).
			see(in.Stream.Span, "it is declared here").hint(`the key decides which task gets a tuple; take "direct" off the stream, and group it by fields`)
	case grouping == GroupingFields, grouping == GroupingGlobal && comp.Window != nil:
		return true
	case comp.Window != nil:
		c.errorf(name, "window %s must group its input by fields or global, not by %s", quoted(comp.Name), name.Text).
			hint(`all of a window's tuples must reach one task; write "by fields(…)" for a result for each key, or "by global" for one over all`)
	default:
		c.errorf(name, "join %s must group its inputs by fields, not by %s", quoted(comp.Name), name.Text).
			hint(`a join pairs tuples with equal keys; name this input's with "by fields(…)"`)
	}
	return false
}

// checkOperator checks a window or join as a whole, once its members are known.
func (c *checker) checkOperator(comp *component) {
	c.checkCompleteness(comp)
	if len(comp.inputs) > comp.arity() {
		c.reportSpareInput(comp, comp.inputs[comp.arity()])
	}
	inputs := comp.inputs[:min(len(comp.inputs), comp.arity())]
	for _, in := range inputs {
		c.checkOperatorInput(comp, in)
	}
	unsound := func(in *input) bool { return len(in.Keys) == 0 || len(in.Keys) != len(in.syntax.Args) }
	if len(inputs) == 2 && !slices.ContainsFunc(inputs, unsound) {
		c.compareKeys(inputs[0], inputs[1], "the keys of join "+quoted(comp.Name).String(), "both inputs of a join list the same types, in the same order")
	}
	for _, use := range comp.distinct {
		if c.shapeOf(use.field.Type).hasMap {
			c.errorf(use.at, "distinct cannot compare field %s, because its type holds a map", quoted(use.field.Name)).
				see(use.field.Span, "it is declared here").hint("distinct takes whatever can be a key, which is any type without a map in it")
		}
	}
}

// checkCompleteness reports the members that a window or join lacks.
func (c *checker) checkCompleteness(comp *component) {
	if comp.syntax.Lossy || comp.syntax.Broken || comp.out != nil && comp.out.Lossy {
		return
	}
	lacks := func(what, hint string) {
		c.errorAt(comp.Span, "%s %s has %s", comp.sort(), quoted(comp.Name), what).hint(hint)
	}
	// A shape that is misplaced has been reported.
	hasShape := slices.ContainsFunc(comp.syntax.Members, isShape)
	if comp.Window != nil {
		if len(comp.ins) == 0 {
			lacks(`no "in", so it receives nothing`, "a window has one timed input, as in: in Order by fields(category)")
		}
		if !hasShape {
			lacks(`no shape: "tumbling", "sliding" or "session"`, "say which windows there are, as in: tumbling 5m, or sliding 1h every 5m, or session 30m")
		}
		if comp.out == nil {
			lacks(`no "out", so it emits nothing`, "name its result and list the aggregates, as in: out Revenue { orders count }")
		}
		return
	}
	const twoInputs = `a join pairs the tuples of two timed streams, each with an "in" such as: in Payment by fields(order)`
	switch len(comp.ins) {
	case 0:
		lacks(`no "in", but needs two`, twoInputs)
	case 1:
		lacks("one input, but needs two", twoInputs)
	}
	if !hasShape {
		lacks(`neither "within" nor "tumbling"`, "say how near in time a pair must be, as in: within 10m, or within -1m to 10m, or tumbling 10s")
	}
	if comp.out == nil {
		lacks(`no "out", so it emits nothing`, "name its result, as in: out Settled")
	}
}

func (c *checker) reportSpareInput(comp *component, in *input) {
	if comp.Window != nil {
		c.errorf(in.syntax.Keyword, "window %s has a second input, but can have only one", quoted(comp.Name)).
			see(comp.inputs[0].Span, "the first one is here").
			hint(`one "in" can list several senders after "from"; for different streams, let a bolt turn them into one, or pair them in a join`)
		return
	}
	c.errorf(in.syntax.Keyword, "join %s has a third input, but can have only two", quoted(comp.Name)).
		hint("join two streams, and then their result with the third")
}

func (c *checker) checkOperatorInput(comp *component, in *input) {
	switch {
	case in.Late && in.stream != nil && in.stream.isTimed():
		c.errorf(in.syntax.Late, "late tuples are not timed, so %s %s cannot take them", comp.sort(), quoted(comp.Name)).
			hint("the watermark has passed them already; take them in a bolt")
	case !in.Late && in.stream != nil && in.stream.isUntimed():
		c.errorf(cmp.Or(in.syntax.Failed, in.syntax.Stream), "stream %s is not timed, so %s %s cannot take it", quoted(in.Stream.Name), comp.sort(), quoted(comp.Name)).
			see(in.Stream.Span, "it is declared here").hint("a " + comp.sort() + " goes by event time; " + howToTime(in.Stream))
	}
	if in.Ordered {
		c.errorf(in.syntax.Ordered, "%s %s cannot have an ordered input", comp.sort(), quoted(comp.Name)).
			hint("its results are the same in whatever order tuples come; leave out \"ordered\"")
	}
}
