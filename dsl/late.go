package dsl

import (
	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// checkLateSenders is checkSenders for a subscription to late tuples. If that
// is faulty, no source is blamed for lacking one.
func (c *checker) checkLateSenders(bolt *component, in *input) {
	stream := in.stream
	if stream != nil && stream.isUntimed() {
		c.errorf(in.syntax.Late, "stream %s is not timed, so none of its tuples can be late", quoted(in.Stream.Name)).
			see(in.Stream.Span, "it is declared here").hint(howToTime(in.Stream) + ", or subscribe to the stream itself")
	}
	if stream == nil || !stream.isTimed() {
		c.faultyLate = c.faultyLate || stream == nil
		c.checkSenders(bolt, in, nil)
		return
	}
	c.checkSenders(bolt, in, stream)
	if len(in.From) < max(len(in.syntax.From), 1) {
		stream.faultyLate = true
	}
}

// reportNoLateTuples is for a sender, named at a place, that emits the stream
// but is no source.
func (c *checker) reportNoLateTuples(sender *component, stream *typeDecl, at parser.Word) {
	hint := `after late(…), "from" names sources, since only they decide what is late`
	if names, total := othersAmong(stream.sources, nil, false); total > 0 {
		hint += "; the stream starts in " + words.ListOf(names, total)
	}
	c.errorf(at, "%s %s is not a source, so none of its tuples can be late", sender.sort(), quoted(sender.Name)).
		see(c.span(sender.timedIn), "it takes a timed stream here").hint(hint)
}

// onlySource finds the sender of a subscription to late tuples that has no `from`.
func (c *checker) onlySource(bolt *component, stream *typeDecl, name parser.Word) *component {
	names, others := othersAmong(stream.sources, bolt, bolt.Source && bolt.emits[stream.Struct])
	_, emitters := otherEmitters(stream, bolt)
	switch {
	case others == 1:
		return c.components.values[names[0]]
	case others > 1:
		c.errorf(name, "stream %s has %d sources: %s", quoted(name.Text), others, words.ListOf(names, others)).
			hint(`pick one or more with "from", as in: in late(` + words.Clip(name.Text) + ") from " + fromList(names, others) + " by …")
	case emitters == 0:
		return c.onlySender(bolt, stream, name) // which says why there is none
	case stream.mayHaveSource, stream.mayBeEmitted, stream.skipped, c.namelessOut:
	case len(stream.sources) > 0:
		c.errorf(name, "the only source of stream %s is %s itself, so taking its late tuples would be a cycle", quoted(name.Text), quoted(bolt.Name)).
			hint("send them to another bolt")
	default:
		c.errorf(name, "no source emits stream %s, so none of its tuples can be late", quoted(name.Text)).
			hint("only a source decides what is late, and this stream's senders take timed streams; subscribe to the late tuples of the stream where their time starts")
	}
	return nil
}
