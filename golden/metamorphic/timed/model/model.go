// Package model works out the result of a timed topology from the definitions of
// event time, on one goroutine and with none of the runtime's code.
//
// It has no tasks, links or moving watermarks. A component is a function from all
// the tuples of its inputs to all those of its outputs, and the functions are
// applied from the spouts down. A new sort of component is one more case in [Run].
package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A Result is what every run of a topology must give.
type Result struct {
	Observations plan.Observations
	// Late counts the late tuples of each source.
	Late map[string]uint64
	// Met has the cases of the definitions that the input has reached.
	Met map[Case]bool
}

// An event is a tuple on a feed.
type event struct {
	plan.Tuple
	value     plan.Value // if its stream has a Type
	place     place
	watermark time.Time // of a late tuple's split
}

type outlet struct {
	sender *plan.Component
	feed   plan.Feed
}

type model struct {
	Result
	// sent has each split's events in their order, wherever events have a split.
	sent map[outlet][]event
	// greatest has the greatest on-time time of the sources at or above a component.
	greatest map[*plan.Component]time.Time
}

func newModel() *model {
	return &model{
		Result: Result{Observations: plan.Observations{}, Late: map[string]uint64{}, Met: map[Case]bool{}},
		sent:   map[outlet][]event{}, greatest: map[*plan.Component]time.Time{},
	}
}

// Run returns the result of a topology.
func Run(t *plan.Topology) Result {
	m := newModel()
	byName := slices.SortedFunc(slices.Values(t.Components), func(a, b *plan.Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range t.Components {
		m.inheritGreatest(c)
		switch c.Kind {
		case plan.Connector, plan.Plain:
			m.runSpout(c)
		case plan.Relay, plan.Serial, plan.Keyed:
			m.runBolt(c, slices.Index(byName, c))
		case plan.Window:
			m.runWindow(c)
		case plan.Join:
			m.runJoin(c)
		}
	}
	return m.Result
}

func (m *model) inheritGreatest(c *plan.Component) {
	for _, in := range c.Inputs {
		for _, sender := range in.From {
			if in.IsTimed() {
				m.raiseGreatest(c, m.greatest[sender])
			}
		}
	}
}

func (m *model) raiseGreatest(c *plan.Component, at time.Time) {
	if at.After(m.greatest[c]) {
		m.greatest[c] = at
	}
}

// received returns the events of an input, one sender after another.
func (m *model) received(in *plan.Input) (events []event) {
	for _, sender := range in.From {
		events = append(events, m.sent[outlet{sender, in.Feed}]...)
	}
	return events
}

func (m *model) send(sender *plan.Component, feed plan.Feed, e event) {
	if feed.Stream.Expand != nil {
		e.value = feed.Stream.Expand(e.Tuple)
	}
	m.sent[outlet{sender, feed}] = append(m.sent[outlet{sender, feed}], e)
}
