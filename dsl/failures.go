package dsl

import (
	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// noteSubscriptions records the streams whose tuples can fail in a bolt. Faults
// in its subscriptions are reported later.
func (c *checker) noteSubscriptions(comp *component) {
	if comp.IsOperator() {
		return
	}
	comp.faultyIn = comp.syntax.Lossy
	for _, member := range comp.syntax.Members {
		in, ok := member.(*parser.In)
		if !ok || in.Failed.Present() || in.Late.Present() {
			continue
		}
		switch stream := c.types.values[in.Stream.Text]; {
		case stream == nil, !stream.isStream(), comp.Spout, !comp.unique:
			comp.faultyIn = true
		case !comp.takes[stream.Struct]:
			comp.takes[stream.Struct] = true
			stream.subscribers = append(stream.subscribers, comp)
		}
	}
	c.faultyIn = c.faultyIn || comp.faultyIn
}

// canFail reports whether the sender named at a place can give up on a tuple of
// the stream, and if not, why.
func (c *checker) canFail(sender, bolt *component, stream *typeDecl, at parser.Word) bool {
	takes := sender.takes[stream.Struct]
	if !takes && !sender.faultyIn {
		hint := `after failed(…), "from" names the bolts in which the tuples fail`
		if names, total := otherSubscribers(stream, bolt); total > 0 {
			hint += "; the stream goes to " + words.ListOf(names, total)
		}
		if sender.IsOperator() {
			c.errorf(at, "%s %s has no handler, so no tuple can fail there", sender.sort(), quoted(sender.Name)).hint(hint)
			return false
		}
		c.errorf(at, "%s %s does not subscribe to stream %s, so none of its tuples can fail there", sender.sort(), quoted(sender.Name), quoted(stream.Struct.Name)).
			hint(hint)
	}
	return takes
}

// onlySubscriber finds the sender of a subscription to failures that has no `from`.
func (c *checker) onlySubscriber(bolt *component, stream *typeDecl, name parser.Word) *component {
	names, others := otherSubscribers(stream, bolt)
	switch {
	case others == 1:
		return c.components.values[names[0]]
	case others > 1:
		c.errorf(name, "tuples of stream %s can fail in %d bolts: %s", quoted(name.Text), others, words.ListOf(names, others)).
			hint(`pick one or more with "from", as in: in failed(` + words.Clip(name.Text) + ") from " + fromList(names, others) + " by …")
	case c.faultyIn, stream.skipped:
	case bolt.takes[stream.Struct]:
		c.errorf(name, "only %s itself subscribes to stream %s, so taking its failures would be a cycle", quoted(bolt.Name), quoted(name.Text)).
			hint(`send them to another bolt, or try them again with "retry"`)
	default:
		c.errorf(name, "no bolt subscribes to stream %s, so none of its tuples can fail", quoted(name.Text)).
			hint("failed(…) takes the tuples that another bolt's handler gave up on")
	}
	return nil
}

func otherSubscribers(stream *typeDecl, bolt *component) (names []string, total int) {
	return othersAmong(stream.subscribers, bolt, bolt.takes[stream.Struct])
}
