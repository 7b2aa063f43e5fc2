package dsl

import (
	"cmp"
	"fmt"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// A timing is what the checker knows of a component's part in event time.
type timing struct {
	timedIn  parser.Word   // the stream of its first timed input
	timedOut []parser.Word // the timed streams that it emits
	// These say that a faulty member may have meant a timed stream.
	mayTakeTimed, mayEmitTimed bool

	watermark *parser.Watermark // nil if not written
	onLate    *parser.OnLate    // nil if not written
	lateTaken map[*Struct]bool  // the set of its LateOutputs
	ordering  need              // its first reason to have ordered inputs
}

func (c *checker) checkWatermark(comp *component, m *parser.Watermark) {
	comp.watermark = m
	comp.Watermark.Lag = c.period(m.Lag)
	comp.Watermark.Idle = c.period(m.Idle)
	comp.Watermark.Ahead = c.period(m.Ahead)
}

// noteTiming finds out whether a component is a source. Faults in its members
// are reported elsewhere.
func (c *checker) noteTiming(comp *component) {
	comp.lateTaken = map[*Struct]bool{}
	comp.mayEmitTimed = comp.syntax.Lossy || !comp.unique
	comp.mayTakeTimed = comp.syntax.Lossy && !comp.Spout || comp.IsOperator()
	for _, w := range comp.syntax.Skipped {
		c.faultyLate = c.faultyLate || w.Text == "late"
	}
	hasIn, hasOut := false, false
	listed := map[*typeDecl]bool{}
	for _, member := range comp.syntax.Members {
		switch m := member.(type) {
		case *parser.In:
			hasIn = true
			c.noteTimedIn(comp, m)
		case *parser.Out:
			hasOut = true
			for _, name := range m.Streams {
				switch stream := c.types.values[name.Text]; {
				case stream == nil, !stream.isStream(), stream.head.Broken:
					comp.mayEmitTimed = true
				case stream.isTimed() && !listed[stream] && comp.unique:
					listed[stream] = true
					comp.timedOut = append(comp.timedOut, name)
				}
			}
		}
	}
	// A spout with an `in`, or a bolt with none, may be meant as the other.
	comp.mayTakeTimed = comp.mayTakeTimed || comp.Spout == hasIn
	comp.mayEmitTimed = comp.mayEmitTimed || comp.Spout && !hasOut
	if comp.timedIn.Present() {
		return
	}
	comp.Source = len(comp.timedOut) > 0 && !comp.mayTakeTimed
	for _, name := range comp.timedOut {
		if stream := c.types.values[name.Text]; comp.Source {
			stream.sources = append(stream.sources, comp)
		} else {
			stream.mayHaveSource = true
		}
	}
}

func (c *checker) noteTimedIn(comp *component, in *parser.In) {
	switch stream := c.types.values[in.Stream.Text]; {
	case comp.Spout:
		c.faultyLate = c.faultyLate || in.Late.Present()
	case in.Late.Present():
	case stream == nil, !stream.isStream(), stream.head.Broken:
		comp.mayTakeTimed = true
	case stream.isTimed():
		comp.timedIn = cmp.Or(comp.timedIn, in.Stream)
	}
}

// checkSources makes sure that sources, and no others, say what is late and
// where it goes, and that each is in a place to tell.
func (c *checker) checkSources(p plan) {
	for _, comp := range c.allComponents {
		lost, misplaced := p.disorder[comp.Component]
		switch {
		case comp.Source && misplaced:
			c.reportMisplacedSource(comp, lost)
		case comp.Source:
			c.checkSource(comp)
		case len(comp.timedOut) == 0 && !comp.mayEmitTimed:
			c.checkTimeless(comp)
		case comp.timedIn.Present():
			c.checkRelay(comp)
		}
	}
}

func (c *checker) reportMisplacedSource(source *component, lost disorder) {
	const timeIt = "or time a stream that it takes"
	stream := source.timedOut[0]
	if lost.bolt.Fused {
		c.errorf(stream, "bolt %s is a source of the timed stream %s, so it cannot be fused below an ordered input", quoted(source.Name), quoted(stream.Text)).
			see(lost.in.Span, "the ordered input is here").
			hint(`what is late depends on the order of the spout's input, which "ordered" changes; leave that out, ` + timeIt)
		return
	}
	which := "it"
	if lost.bolt != source.Component {
		which = "bolt " + quoted(lost.bolt.Name).String()
	}
	cure := fmt.Sprintf(`fuse %s to its sender with "by none"`, which)
	if obstacle := obstacleToFusing(lost.bolt); obstacle != noObstacle {
		cure = fmt.Sprintf(`%s cannot be fused with "by none" because %s; change that`, which, obstacle)
	}
	note := "this input has a queue"
	if lost.in.Late {
		note += ", and late tuples are not timed, though their stream is"
	}
	c.errorf(stream, "bolt %s is a source of the timed stream %s, but is not fused to a spout", quoted(source.Name), quoted(stream.Text)).
		see(lost.in.Span, note).
		hint("only in a spout's task is the order of the input known, which decides what is late; " + cure + ", " + timeIt)
}

func (c *checker) checkSource(source *component) {
	if source.syntax.Lossy {
		return // what it lacks may be the member that could not be read
	}
	if source.watermark == nil {
		c.errorAt(source.Span, `%s %s is a source of the timed stream %s, but has no "watermark"`, source.sort(), quoted(source.Name), quoted(source.timedOut[0].Text)).
			hint(`say how far its tuples may be out of order, as in: watermark lag 5s; for input in perfect order, write "lag 0s"`)
	}
	if source.onLate != nil || c.faultyLate {
		return
	}
	for _, name := range source.timedOut {
		if stream := c.types.values[name.Text]; !source.lateTaken[stream.Struct] && !stream.faultyLate && !stream.skipped {
			c.errorf(name, "nothing handles the late tuples of stream %s from %s %s", quoted(name.Text), source.sort(), quoted(source.Name)).
				hint(fmt.Sprintf(`take them in a bolt, as in: in late(%s) from %s by global; or add "on_late skip" here to count and drop them, or "on_late stop" to end the run`,
					words.Clip(name.Text), words.Clip(source.Name)))
		}
	}
}

// checkTimeless checks a component that emits no timed stream.
func (c *checker) checkTimeless(comp *component) {
	var first parser.Word
	switch {
	case comp.watermark != nil:
		first = comp.watermark.Keyword
	case comp.onLate != nil:
		first = comp.onLate.Keyword
	default:
		return
	}
	hint := "remove it; it belongs to the source of a timed stream"
	if len(comp.Outputs) > 0 && !comp.timedIn.Present() {
		hint = "to time stream " + quoted(comp.Outputs[0].Name).String() + ", " + howToTime(comp.Outputs[0])
	}
	c.errorf(first, "%s %s emits no timed stream, so it cannot have %s %q", comp.sort(), quoted(comp.Name), article(first.Text), first.Text).hint(hint)
}

// checkRelay checks a bolt that has its watermark from its inputs.
func (c *checker) checkRelay(bolt *component) {
	var misplaced []parser.Word
	if m := bolt.watermark; m != nil {
		misplaced = append(misplaced, m.Idle.Label, m.Ahead.Label)
	}
	if bolt.onLate != nil {
		misplaced = append(misplaced, bolt.onLate.Keyword)
	}
	for _, w := range misplaced {
		if w.Present() {
			c.errorf(w, "bolt %s is not a source, so it cannot have %q", quoted(bolt.Name), w.Text).
				see(c.span(bolt.timedIn), "it takes a timed stream here").
				hint("only a source decides what is late; move this to the component where event time starts")
		}
	}
}
