package dsl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// BroadcastRule documents a broadcast state, for those who use it from Go.
const BroadcastRule = "It is the same in every task, so only the handler of an input grouped by all may change it."

// admitBroadcast reports whether a state is declared broadcast, and can be.
func (c *checker) admitBroadcast(comp *component, m *parser.State) bool {
	switch {
	case !m.Broadcast.Present():
	case comp.Spout:
		c.errorf(m.Broadcast, "spout %s cannot have broadcast state", quoted(comp.Name)).
			hint(`it is set by the tuples of a bolt's input grouped by all; leave out "broadcast"`)
	case m.Keyed.Present():
		c.errorf(m.Broadcast, "state %s cannot be both keyed and broadcast", quoted(m.Name.Text)).
			hint(`a key lives in one task, and broadcast state in all; for a table that every task has, use a map, as in: ` + broadcastExample)
	default:
		comp.broadcast = cmp.Or(comp.broadcast, m.Broadcast)
		return true
	}
	return false
}

const broadcastExample = "state rates map[string]double broadcast"

// checkBroadcasts makes sure that all the tasks of a bolt with broadcast state get
// the tuples that may set it in one order. It needs to know which bolts are fused.
func (c *checker) checkBroadcasts() {
	heads := chainHeads(c.top.Components)
	for _, bolt := range c.allComponents {
		if bolt.broadcast.Present() && len(bolt.inputs) > 0 {
			c.checkBroadcast(bolt, heads)
		}
	}
}

func (c *checker) checkBroadcast(bolt *component, heads map[*Component]*Component) {
	setters := slices.DeleteFunc(slices.Clone(bolt.inputs), func(in *input) bool { return in.Grouping != GroupingAll })
	isFaulty := bolt.syntax.Lossy || slices.ContainsFunc(bolt.inputs, func(in *input) bool { return in.Grouping == 0 })
	if len(setters) == 0 && !isFaulty {
		c.errorf(bolt.broadcast, "bolt %s has broadcast state, but no input grouped by all", quoted(bolt.Name)).
			hint(`only the tuples that every task gets can set it, as in: in Rate by all; for one value a task, leave out "broadcast"`)
	}
	for _, in := range setters {
		if in.Ordered {
			continue
		}
		var which, otherwise string
		switch {
		case len(setters) > 1:
			which, otherwise = "each of its several inputs grouped by all", "merge them in a bolt with one task"
		case len(in.From) > 1:
			which, otherwise = "an input grouped by all that has several senders", "merge them in a bolt with one task"
		case len(in.From) == 1 && heads[in.From[0]] != nil && heads[in.From[0]].Parallelism > 1:
			which = fmt.Sprintf("an input grouped by all from the %d tasks of %s", heads[in.From[0]].Parallelism, quoted(in.From[0].Name))
			otherwise = "give " + words.Quote(heads[in.From[0]].Name) + " a parallelism of 1"
		default:
			continue
		}
		hint := `add "ordered" after the grouping, or ` + otherwise
		switch {
		case in.Late:
			hint = "late tuples cannot be ordered; " + otherwise
		case in.stream != nil && in.stream.isUntimed():
			hint = otherwise + ", or " + howToTime(in.Stream) + ` and add "ordered" after the grouping`
		}
		c.errorf(cmp.Or(in.syntax.Failed, in.syntax.Late, in.syntax.Stream), "bolt %s has broadcast state, so %s must be ordered", quoted(bolt.Name), which).
			see(c.span(bolt.broadcast), "the broadcast state is here").hint("its tasks would get the tuples in different orders, and disagree; " + hint)
	}
}

// chainHeads finds the component whose parallelism each one has. One in a cycle has none.
func chainHeads(components []*Component) map[*Component]*Component {
	heads := map[*Component]*Component{}
	downChains(components, func(c *Component) {
		switch {
		case !c.Fused:
			heads[c] = c
		case len(c.Inputs[0].From) > 0:
			heads[c] = heads[c.Inputs[0].From[0]]
		}
	})
	return heads
}
