package dsl

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// timePath returns what a stream has in `timed(…)`, be it right or wrong.
func (t *typeDecl) timePath() parser.Path {
	if s, ok := t.syntax.(*parser.Struct); ok {
		return s.Time
	}
	return nil
}

func (t *typeDecl) isTimed() bool { return t.timePath() != nil || t.resultOf != nil }

// isUntimed is not the opposite of isTimed: a broken head may have meant either.
func (t *typeDecl) isUntimed() bool { return !t.isTimed() && !t.head.Broken }

// checkTimedStreams resolves the file's event times. It needs the fields of
// every struct that they may lead through.
func (c *checker) checkTimedStreams() {
	const alwaysThere = "every tuple needs an event time; emit those that have none on a stream that is not timed"
	for _, decl := range c.allTypes {
		names := decl.timePath()
		path := c.resolvePath(decl, names, &required{"an event time", alwaysThere})
		if path == nil {
			continue
		}
		field, at := path[len(path)-1], names[len(names)-1]
		switch t := field.Type; {
		case t.Kind == KindTime:
			decl.Struct.Time = path
		case t.isFaulty():
		case t.Kind == KindOptional && t.Elem.Kind == KindTime:
			c.errorf(at, "field %s is optional, so it cannot be the event time", quoted(field.Name)).
				see(field.Span, "it is declared here").hint(alwaysThere)
		default:
			hint := `an event time has the type "time"; convert a number or a text to one before the tuple is emitted`
			if t.Kind == KindStruct {
				hint = "lead to a field of type time with a dot, as in: timed(" + words.Clip(path.String()) + "." + timeField(t.Struct) + ")"
			}
			c.errorf(at, "field %s has the type %s, so it cannot be the event time", quoted(field.Name), quoted(t.String())).
				see(field.Span, "it is declared here").hint(hint)
		}
	}
}

func (t *Type) isFaulty() bool {
	return t.Kind == 0 || t.Key != nil && t.Key.isFaulty() || t.Elem != nil && t.Elem.isFaulty()
}

// timeField names a field of s that could be its event time, for a hint.
func timeField(s *Struct) string {
	// The search is bounded, since any number of hints may ask.
	fields := s.Fields[:min(len(s.Fields), 100)]
	if i := slices.IndexFunc(fields, func(f *Field) bool { return f.Type.Kind == KindTime }); i >= 0 {
		return words.Clip(fields[i].Name)
	}
	return "at"
}

// howToTime is the start of a hint for a stream that should be timed.
func howToTime(s *Struct) string {
	head := "stream " + words.Clip(s.Name)
	if s.Direct {
		head += " direct"
	}
	return "declare it as " + `"` + head + " timed(" + timeField(s) + `)"`
}

// checkOrder makes sure that only timed inputs are ordered, and that all are
// which give keys to a timer or ttl in event time.
func (c *checker) checkOrder(bolt *component) {
	for _, in := range bolt.inputs {
		untimed := in.stream != nil && in.stream.isUntimed()
		switch {
		case in.Ordered && in.Late:
			c.errorf(in.syntax.Ordered, "late tuples are not timed, so they cannot be ordered").
				hint(`the watermark has passed them already; leave out "ordered"`)
		case in.Ordered && untimed:
			c.errorf(in.syntax.Ordered, "stream %s is not timed, so it cannot be ordered", quoted(in.Stream.Name)).
				see(in.Stream.Span, "it is declared here").hint(howToTime(in.Stream) + `, or leave out "ordered"`)
		case !in.Ordered && in.Grouping == GroupingFields && bolt.ordering.Present():
			byClock := `, or end the line of ` + bolt.ordering.the + ` with "clock" to go by the wall clock`
			hint := `add "ordered" after the grouping` + byClock
			switch {
			case in.Late:
				hint = "late tuples cannot be ordered; take them in another bolt" + byClock
			case untimed:
				hint = "only a timed stream can be; " + howToTime(in.Stream) + " and " + hint
			}
			c.errorf(cmp.Or(in.syntax.Failed, in.syntax.Late, in.syntax.Stream), "bolt %s has %s, so its inputs grouped by fields must be ordered", quoted(bolt.Name), bolt.ordering.some).
				see(c.span(bolt.ordering.Word), bolt.ordering.the+" is here").hint(hint)
		}
	}
}
