package model

import (
	"slices"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A span is one window, in nanoseconds since 1970.
type span struct{ start, end int64 }

// keyOf returns the values that an operator's input groups a tuple by.
func (m *model) keyOf(in *plan.Input, e *event) plan.Value {
	key := make([]plan.Value, len(in.Key))
	for i, path := range in.Key {
		key[i], _ = path.In(e.value)
		m.meet(keyNaN, key[i].IsNaN())
		m.meet(keyNil, path.Type.Elem != nil && len(key[i].Items) == 0)
	}
	return plan.Compose(key...)
}

// byKey returns the tuples of an operator's input, filed by the hashes of their keys.
func (m *model) byKey(in *plan.Input) map[uint64][]*event {
	groups, events := map[uint64][]*event{}, m.received(in)
	for i := range events {
		key := m.keyOf(in, &events[i]).Hash()
		groups[key] = append(groups[key], &events[i])
	}
	return groups
}

func (m *model) runWindow(c *plan.Component) {
	in, shape := c.Inputs[0], m.newShape(c.Shape)
	for _, events := range m.byKey(in) {
		var windows map[span][]*event
		if c.Shape.Kind == plan.Session {
			m.meet(sessionsMerged, mergesSessions(events, c.Shape.Length))
		}
		slices.SortFunc(events, func(a, b *event) int { return m.compare(in.Stream, a, b) })
		if c.Shape.Kind == plan.Session {
			windows = m.sessions(events, c.Shape.Length)
		} else {
			windows = shape.windows(events)
		}
		for window, inside := range windows {
			m.sendWindow(c, window, inside)
		}
	}
}

func (m *model) sendWindow(c *plan.Component, window span, inside []*event) {
	start, end := time.Unix(0, window.start), time.Unix(0, window.end)
	m.meet(windowBefore1970, window.end < 0)
	fields := m.keyOf(c.Inputs[0], inside[0]).Items
	fields = append(fields, plan.TimeValue(start), plan.TimeValue(end))
	for _, a := range c.Aggregates {
		fields = append(fields, m.aggregate(a, inside))
	}
	if c.Shape.Kind != plan.Session {
		end = end.Add(-time.Nanosecond)
	}
	m.sendResult(c, plan.Compose(fields...), end)
}

func (m *model) sendResult(c *plan.Component, result plan.Value, at time.Time) {
	stream := c.Outputs[0]
	m.send(c, plan.Feed{Stream: stream}, event{Tuple: stream.Reduce(result, at), value: result})
}

// sessions takes one key's tuples by time.
func (m *model) sessions(events []*event, gap time.Duration) map[span][]*event {
	windows, first := map[span][]*event{}, 0
	for i, e := range events {
		if i+1 < len(events) {
			apart := events[i+1].At.Sub(e.At)
			if m.meet(oneGapApart, apart == gap) || apart < gap {
				continue
			}
		}
		windows[span{events[first].At.UnixNano(), e.At.Add(gap).UnixNano()}] = events[first : i+1]
		first = i + 1
	}
	return windows
}

// mergesSessions reports whether a tuple falls between two sessions of those sent before it, and joins them.
func mergesSessions(events []*event, gap time.Duration) bool {
	var times []time.Time
	for _, e := range events {
		i, _ := slices.BinarySearchFunc(times, e.At, time.Time.Compare)
		if 0 < i && i < len(times) && times[i].Sub(times[i-1]) > gap && e.At.Sub(times[i-1]) <= gap && times[i].Sub(e.At) <= gap {
			return true
		}
		times = slices.Insert(times, i, e.At)
	}
	return false
}
