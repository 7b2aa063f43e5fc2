package model

import (
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// runJoin tries each tuple of the first input with each of the second that has its key.
func (m *model) runJoin(c *plan.Component) {
	reach := m.reachOf(c)
	lefts, rights, paired := m.byKey(c.Inputs[0]), m.byKey(c.Inputs[1]), map[*event]bool{}
	for key, group := range lefts {
		for _, left := range group {
			from, to := reach(0, left.At)
			for _, right := range rights[key] {
				if right.At.Before(from) || right.At.After(to) {
					continue
				}
				m.meet(onTheLowerBound, c.Shape == nil && right.At.Equal(from))
				m.meet(onTheUpperBound, c.Shape == nil && right.At.Equal(to))
				m.meet(pairedWithItself, left.ID == right.ID)
				m.meet(severalPartners, paired[left])
				paired[left], paired[right] = true, true
				m.sendPair(c, [2]*event{left, right}, later(left.At, right.At))
			}
		}
	}
	for side, groups := range []map[uint64][]*event{lefts, rights} {
		for _, group := range groups {
			for _, e := range group {
				if c.Inputs[1-side].Optional && !paired[e] {
					_, last := reach(side, e.At)
					m.meet(aloneAtItsOwnTime, last.Before(e.At))
					m.meet(aloneAtTheLastInstant, last.After(e.At))
					var pair [2]*event
					pair[side] = e
					m.sendPair(c, pair, later(e.At, last))
				}
			}
		}
	}
}

// reachOf returns a function that gives the first and the last time of a partner, for a tuple of either input.
func (m *model) reachOf(c *plan.Component) func(side int, at time.Time) (from, to time.Time) {
	if c.Shape != nil {
		shape := m.newShape(c.Shape)
		return func(_ int, at time.Time) (from, to time.Time) {
			window := shape.spans(at)[0]
			return time.Unix(0, window.start), time.Unix(0, window.end-1)
		}
	}
	return func(side int, at time.Time) (from, to time.Time) {
		if side == 0 {
			return at.Add(c.Lower), at.Add(c.Upper)
		}
		return at.Add(-c.Upper), at.Add(-c.Lower)
	}
}

func (m *model) sendPair(c *plan.Component, pair [2]*event, at time.Time) {
	fields := make([]plan.Value, len(pair))
	for side, e := range pair {
		switch {
		case e == nil:
			fields[side] = plan.Compose()
		case c.Inputs[side].Optional:
			fields[side] = plan.Compose(e.value)
		default:
			fields[side] = e.value
		}
	}
	m.sendResult(c, plan.Compose(fields...), at)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
