package dsl

import (
	"slices"

	"github.com/topoc-dev/topoc/parser"
)

// warn looks over a topology that is checked and planned, and changes neither.
func (c *checker) warn(p plan) {
	c.warnUnused()
	c.warnLooseMapKeys()
	for _, bolt := range c.allComponents {
		c.warnUnfused(bolt, p)
		c.warnIdleTasks(bolt)
		c.warnUnequalKeys(bolt)
		c.warnLooseKeys(bolt)
	}
}

func (c *checker) warnUnused() {
	var hint string
	for s := range c.structs {
		if s.Shared && s.Go != nil && !c.shared {
			hint = "if it is meant for the Go struct of a shared file, move it to a shared file too"
		}
	}
	for _, decl := range c.allTypes {
		if !*decl.used {
			c.warnf(decl.head.Name, "%s %s is never used", decl.sort, quoted(decl.head.Name.Text)).hint(hint)
		}
	}
}

func (c *checker) warnf(at parser.Word, format string, args ...any) *Diagnostic {
	d := c.errorf(at, format, args...)
	d.Warning = true
	return d
}

func (c *checker) warnUnfused(bolt *component, p plan) {
	for _, in := range bolt.inputs {
		if obstacle := p.unfused[in.Input]; obstacle != noObstacle {
			c.warnf(in.syntax.Grouping, "grouping none cannot fuse bolt %s, because %s", quoted(bolt.Name), obstacle).
				hint(`its tuples are shuffled instead; write "by shuffle" if that is what you want`)
		}
	}
}

func (c *checker) warnIdleTasks(bolt *component) {
	spreads := func(in *input) bool { return in.Grouping != GroupingGlobal }
	if bolt.Spout || bolt.Parallelism == 1 || slices.ContainsFunc(bolt.inputs, spreads) {
		return
	}
	c.warnf(bolt.inputs[0].syntax.Grouping, "grouping global sends every tuple to one of the %d tasks of %s %s, and the rest get nothing", bolt.Parallelism, bolt.sort(), quoted(bolt.Name)).
		see(c.span(bolt.parallelism.Count), "its parallelism is set here").hint("remove the parallelism, or pick another grouping")
}

// warnUnequalKeys finds joins that cannot work. Naming an input with `as` says
// that it is no part of one.
func (c *checker) warnUnequalKeys(bolt *component) {
	var first *input
	for _, in := range bolt.inputs {
		if in.Grouping != GroupingFields || in.syntax.As.Present() || slices.ContainsFunc(in.Keys, func(p Path) bool { return p.Type().isUnloaded() }) {
			continue
		}
		if first == nil {
			first = in
		} else if in.key != first.key {
			c.warnf(in.syntax.Grouping, "the keys of %s and %s can never be equal, because their fields differ in type or number", quoted(first.Feed.String()), quoted(in.Feed.String())).
				see(c.span(first.syntax.Grouping), "the other key is here").
				hint(`related tuples will not meet at one task; if they need not, name this input with "as"`)
		}
	}
}
