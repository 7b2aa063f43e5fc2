package dsl

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

const maxParallelism = 4096

// A component is what the checker knows of a spout or bolt.
type component struct {
	*Component
	syntax *parser.Component
	unique bool // not a duplicate

	parallelism *parser.Parallelism // nil if not written
	emits       map[*Struct]bool
	mayEmit     map[*typeDecl]bool // what a faulty `out` may have meant
	namelessOut bool               // an `out` names no stream, so it may have meant any
	inputs      []*input
	links       []link // to its subscribers
}

func (c *Component) sort() string {
	if c.Spout {
		return "spout"
	}
	return "bolt"
}

func (c *checker) declareComponent(decl *parser.Component) {
	comp := &component{
		Component: &Component{Named: c.named(decl.Name, decl.Doc), Spout: decl.Spout, Parallelism: 1},
		syntax:    decl,
		emits:     map[*Struct]bool{},
		mayEmit:   map[*typeDecl]bool{},
	}
	c.allComponents = append(c.allComponents, comp)
	c.noteNameless(decl.Name, comp.sort())
	if comp.unique = c.components.add(c, decl.Name, comp, "component %s is declared twice"); comp.unique {
		c.top.Components = append(c.top.Components, comp.Component)
	}
}

func (c *checker) checkComponents() {
	for _, comp := range c.allComponents {
		c.checkMembers(comp)
	}
	// Only now is it known who emits what.
	for _, comp := range c.allComponents {
		if !comp.Spout {
			c.checkInputs(comp)
		}
	}
}

func (c *checker) checkMembers(comp *component) {
	for _, w := range comp.syntax.Skipped {
		c.perhapsEmits(comp, w.Text)
	}
	var settings, outs nameSet
	hasIn, hasOut := false, false
	for _, member := range comp.syntax.Members {
		switch m := member.(type) {
		case *parser.Parallelism:
			if settings.add(c, m.Keyword, "%s is given twice") && !m.Broken {
				c.checkParallelism(comp, m)
			}
		case *parser.Tick:
			if comp.Spout {
				c.errorf(m.Keyword, `spout %s cannot have a "tick"`, quoted(comp.Name)).hint("only bolts tick; a spout keeps its own time in Next")
			} else if settings.add(c, m.Keyword, "%s is given twice") && !m.Broken {
				c.checkTick(comp, m)
			}
		case *parser.Out:
			hasOut = true
			if m.Broken && len(comp.syntax.Skipped) == 0 {
				comp.namelessOut, c.namelessOut = true, true
			}
			for _, name := range m.Streams {
				if outs.add(c, name, `stream %s is listed twice under "out"`) {
					c.checkOut(comp, name)
				}
			}
		case *parser.In:
			if hasIn = true; comp.Spout {
				c.errorf(m.Keyword, `spout %s cannot have an "in"`, quoted(comp.Name)).hint("a spout only emits; what takes a stream is a bolt")
			}
		}
	}
	switch {
	case comp.syntax.Lossy, comp.syntax.Broken:
	case comp.Spout && !hasOut && !hasIn:
		c.errorAt(comp.Span, `spout %s has no "out", so it emits nothing`, quoted(comp.Name)).hint("name its streams, as in: out Line")
	case !comp.Spout && !hasIn:
		c.errorAt(comp.Span, `bolt %s has no "in", so it receives nothing`, quoted(comp.Name)).
			hint("subscribe it to a stream, as in: in Line by shuffle; a source of tuples is a spout")
	}
}

func (c *checker) checkParallelism(comp *component, m *parser.Parallelism) {
	n, err := strconv.Atoi(m.Count.Text)
	switch {
	case errors.Is(err, strconv.ErrSyntax), strings.HasPrefix(m.Count.Text, "+"):
		c.errorf(m.Count, "parallelism %s is not a whole number in decimal digits", quoted(m.Count.Text))
	case n < 1:
		c.errorf(m.Count, "parallelism must be at least 1, not %s", words.Clip(m.Count.Text))
	case n > maxParallelism:
		c.errorf(m.Count, "parallelism %s is over the limit of %d", words.Clip(m.Count.Text), maxParallelism)
	default:
		comp.Parallelism, comp.parallelism = n, m
	}
}

func (c *checker) checkTick(comp *component, m *parser.Tick) {
	period, err := time.ParseDuration(m.Period.Text)
	switch {
	case err != nil:
		c.errorf(m.Period, "%s is not a valid duration", quoted(m.Period.Text)).
			hint("write a number and a unit (ns, us, ms, s, m or h), as in 500ms or 1m30s; the most is 292 years")
	case period <= 0:
		c.errorf(m.Period, "a tick's duration must be positive, not %s", words.Clip(m.Period.Text))
	default:
		comp.Tick = period
	}
}

func (c *checker) checkOut(comp *component, name parser.Word) {
	stream, meant := c.stream(name)
	if stream == nil || !comp.unique {
		c.perhapsEmits(comp, meant)
		return
	}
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
		decl.used = true
		return decl, name.Text
	case decl != nil:
		hint := "declare a stream with a field of this type"
		if decl.Kind == KindStruct {
			hint = `declare it with "stream" to emit it and subscribe to it`
		}
		c.errorf(name, "%s %s is not a stream", decl.sort, quoted(name.Text)).see(c.span(decl.head.Name), "it is declared here").hint(hint)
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
