package model

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A place says where in a split a tuple comes from. The zero place is in none.
type place struct {
	source string
	split  int // the rank of its id
	// reorderer is the tuple's sender, if that is at or below a fused input that is
	// ordered. Such tuples follow the split's others, each sender's as it emits them.
	reorderer string
	// path has the number of the record, and then of each call and emission that led to the tuple.
	path []int
}

func (p place) hasSplit() bool { return p.path != nil }

// within returns the place of the ith thing that happens at p.
func (p place) within(i int) place {
	if p.hasSplit() {
		p.path = append(slices.Clip(p.path), i)
	}
	return p
}

// compare is the order of one input's tuples, wherever order matters.
func (m *model) compare(stream *plan.Stream, a, b *event) int {
	p, q := a.place, b.place
	switch {
	case !a.At.Equal(b.At):
		return a.At.Compare(b.At)
	case m.meet(tieByValue, !p.hasSplit() && !q.hasSplit()):
		if stream.Type != nil {
			return a.value.Compare(b.value)
		}
		return plan.Compare(stream.Fields, a.Tuple, b.Tuple)
	case m.meet(tieWithAndWithoutSplit, p.hasSplit() != q.hasSplit()):
		return cmp.Compare(len(q.path), len(p.path))
	case m.meet(tieBySource, p.source != q.source):
		return cmp.Compare(p.source, q.source)
	case m.meet(tieBySplit, p.split != q.split):
		return cmp.Compare(p.split, q.split)
	case p.reorderer != q.reorderer:
		return cmp.Compare(p.reorderer, q.reorderer)
	}
	m.meet(tieInSplit, true)
	return slices.Compare(p.path, q.path)
}

// An arrival is an event at one of a bolt's inputs.
type arrival struct {
	event
	input int
}

// merge returns the tuples of a bolt's ordered inputs, as it is to get them.
func (m *model) merge(c *plan.Component) (arrivals []arrival) {
	for i, in := range c.Inputs {
		if in.Ordered {
			for _, e := range m.received(in) {
				arrivals = append(arrivals, arrival{e, i})
			}
		}
	}
	slices.SortFunc(arrivals, func(a, b arrival) int {
		if a.input == b.input {
			return m.compare(c.Inputs[a.input].Stream, &a.event, &b.event)
		}
		m.meet(tieByInput, a.At.Equal(b.At))
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.input, b.input))
	})
	return arrivals
}
