package dsl

import (
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// A component is what the checker knows of a spout, bolt, window or join.
type component struct {
	*Component
	syntax *parser.Component
	unique bool // not a duplicate

	parallelism *parser.Parallelism // nil if not written
	emits       map[*Struct]bool
	mayEmit     map[*typeDecl]bool // what a faulty `out` may have meant
	namelessOut bool               // an `out` names no stream, so it may have meant any
	takes       map[*Struct]bool   // the streams whose tuples it subscribes to
	faultyIn    bool               // so it may have meant to take any
	keyed       need               // its first reason to have a key
	broadcast   parser.Word        // of its first broadcast state
	timing
	operator
	inputs []*input
	links  []link // to its subscribers
}

func (c *Component) sort() string {
	switch {
	case c.Spout:
		return "spout"
	case c.Window != nil:
		return "window"
	case c.Join != nil:
		return "join"
	}
	return "bolt"
}

func (c *checker) declareComponent(decl *parser.Component) {
	comp := &component{
		Component: &Component{Named: c.named(decl.Name, decl.Doc), Spout: decl.Place == parser.InSpout, Parallelism: 1},
		syntax:    decl,
		emits:     map[*Struct]bool{},
		takes:     map[*Struct]bool{},
		mayEmit:   map[*typeDecl]bool{},
	}
	if decl.Place&parser.InOperator != 0 {
		c.declareOperator(comp)
	} else if comp.isMeantAsOperator() {
		c.skipResults(decl)
	}
	c.allComponents = append(c.allComponents, comp)
	c.noteNameless(decl.Name, comp.sort())
	if comp.unique = c.components.add(c, decl.Name, comp, "component %s is declared twice"); comp.unique {
		c.top.Components = append(c.top.Components, comp.Component)
		c.formerComponents.add(c, "component", &comp.Named, decl.Was)
	}
}

func (c *checker) checkComponents() {
	for _, comp := range c.allComponents {
		c.checkMembers(comp)
	}
	// Only now is it known who emits and who takes what.
	for _, comp := range c.allComponents {
		switch {
		case comp.IsOperator():
			c.checkInputs(comp)
			c.checkOperator(comp)
		case !comp.Spout:
			c.checkInputs(comp)
			c.checkStateKey(comp)
			c.checkOrder(comp)
		}
	}
}

func (c *checker) checkMembers(comp *component) {
	for _, w := range comp.syntax.Skipped {
		c.perhapsEmits(comp, w.Text)
	}
	var settings, outs nameSet
	var states []*parser.State
	var timers []*parser.Timer
	hasIn, hasOut := false, false
	for _, member := range comp.syntax.Members {
		if _, isIn := member.(*parser.In); isIn {
			hasIn = true // even in a spout, which may be meant as a bolt
		}
		if !c.admit(comp, member.Start(), &settings) {
			continue
		}
		switch m := member.(type) {
		case *parser.Parallelism:
			c.checkParallelism(comp, m)
		case *parser.Tick:
			comp.Tick = c.duration(m.Period, "tick")
		case *parser.Retry:
			c.checkRetry(comp, m)
		case *parser.OnError:
			comp.Policy.Skip = c.skips(m.Keyword, m.Action, `"retry" tries a tuple again, and another bolt can take it with "in failed(…)"`)
		case *parser.Watermark:
			c.checkWatermark(comp, m)
		case *parser.OnLate:
			comp.onLate, comp.Watermark.SkipLate = m, c.skips(m.Keyword, m.Action, `another bolt can take late tuples with "in late(…)"`)
		case *parser.Timer:
			timers = append(timers, m)
		case *parser.State:
			states = append(states, m)
		case *parser.Tumbling, *parser.Sliding, *parser.Session, *parser.Within:
			c.checkShape(comp, m)
		case *parser.Out:
			hasOut = true
			if comp.IsOperator() {
				c.checkOperatorOut(comp, m)
				continue
			}
			if m.Broken && len(comp.syntax.Skipped) == 0 {
				comp.namelessOut, c.namelessOut = true, true
			}
			for _, name := range m.Streams {
				if outs.add(c, name, `stream %s is listed twice under "out"`) {
					c.checkOut(comp, name)
				}
			}
		}
	}
	c.checkStates(comp, states)
	c.checkTimers(comp, timers)
	c.noteSubscriptions(comp)
	c.noteTiming(comp)
	switch {
	case comp.syntax.Lossy, comp.syntax.Broken, comp.IsOperator():
	case comp.Spout && !hasOut && !hasIn:
		c.errorAt(comp.Span, `spout %s has no "out", so it emits nothing`, quoted(comp.Name)).hint("name its streams, as in: out Line")
	case !comp.Spout && !hasIn:
		c.errorAt(comp.Span, `bolt %s has no "in", so it receives nothing`, quoted(comp.Name)).
			hint("subscribe it to a stream, as in: in Line by shuffle; a source of tuples is a spout")
	}
}

// admit holds a member to the table of keywords, and reports whether it is fit
// to be read. The settings are those that the component has given so far.
func (c *checker) admit(comp *component, m *parser.Clause, settings *nameSet) bool {
	keyword, _ := parser.LookupKeyword(m.Keyword.Text, parser.InComponent)
	switch {
	case keyword.Places&comp.syntax.Place == 0:
		c.errorf(m.Keyword, "%s %s cannot have %s %q", comp.sort(), quoted(comp.Name), article(keyword.Text), keyword.Text).hint(keyword.Misplaced(comp.syntax.Place))
		return false
	case !keyword.Setting:
		return true
	case !settings.add(c, m.Keyword, "%s is given twice"):
		c.diags[len(c.diags)-1].hint("it holds for the whole " + comp.sort() + "; keep one")
		return false
	}
	return !m.Broken
}

func article(keyword string) string {
	if strings.ContainsAny(keyword[:1], "aeiou") {
		return "an"
	}
	return "a"
}

func (c *checker) checkOut(comp *component, name parser.Word) {
	stream, meant := c.stream(name)
	if stream == nil || !comp.unique {
		c.perhapsEmits(comp, meant)
		return
	}
	comp.emit(stream)
}

func (comp *component) emit(stream *typeDecl) {
	comp.emits[stream.Struct] = true
	comp.Outputs = append(comp.Outputs, stream.Struct)
	stream.emitters = append(stream.emitters, comp)
}

func (c *checker) perhapsEmits(comp *component, name string) {
	if stream := c.types.values[name]; stream != nil {
		comp.mayEmit[stream], stream.mayBeEmitted = true, true
	}
}

// stream looks a stream up. It also returns the name that was most likely meant.
func (c *checker) stream(name parser.Word) (stream *typeDecl, meant string) {
	decl := c.types.values[name.Text]
	switch {
	case decl != nil && decl.isStream():
		*decl.used = true
		return decl, name.Text
	case decl != nil:
		hint := "declare a stream with a field of this type"
		if decl.Kind == KindStruct {
			hint = `declare it with "stream" to emit it and subscribe to it`
		}
		c.errorf(name, "%s %s is not a stream", decl.sort, quoted(name.Text)).see(decl.span(), "it is declared here").hint(hint)
	case name.Present() && !c.skipped[name.Text] && parser.ValidName(name.Text):
		meant = c.speller.Nearest(name.Text, c.streamNames)
		hint := words.DidYouMean(meant)
		switch {
		case meant != "":
		case c.adopt(name.Text, "stream"):
			return nil, ""
		case c.components.values[name.Text] != nil:
			hint = `that is a component; "in" and "out" name streams, and "from" names senders`
		default:
			hint = "declare it, as in: stream " + words.Clip(name.Text) + " { text string }"
		}
		c.errorf(name, "unknown stream %s", quoted(name.Text)).hint(hint)
	}
	return nil, meant
}
