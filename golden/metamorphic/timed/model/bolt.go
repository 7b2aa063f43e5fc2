package model

import (
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// endOfTime is after every tuple, timer and ttl.
var endOfTime = time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)

// A bolt is the one task that the model gives a bolt.
type bolt struct {
	emitter
	task  plan.Task
	rank  int // of its name
	calls int

	// These are of the tuple or timer being handled.
	now    time.Time
	key    plan.Key
	firing bool

	timers []*timer
}

func (m *model) runBolt(c *plan.Component, rank int) {
	b := m.newBolt(c, rank)
	// Unordered handlers keep nothing, so they can all come first.
	for i, in := range c.Inputs {
		if !in.Ordered {
			for _, e := range m.received(in) {
				b.handle(arrival{e, i})
			}
		}
	}
	for _, a := range m.merge(c) {
		b.fireBefore(a.At)
		m.meet(tuplePastTheEnd, len(b.timers) > 0 && b.isPastTheEnd(a.At))
		b.handle(a)
	}
	b.fireBefore(endOfTime)
	b.now = endOfTime
	b.task.Drain()
}

func (m *model) newBolt(c *plan.Component, rank int) *bolt {
	b := &bolt{emitter: m.newEmitter(c), task: plan.Task{Component: c, Peers: 1, Observed: m.Observations}, rank: rank}
	for _, state := range c.States {
		b.task.Tables = append(b.task.Tables, &table{bolt: b, ttl: state.TTL, entries: map[plan.Key]*entry{}})
	}
	for range c.Timers {
		t := &timer{bolt: b, pending: map[plan.Key]time.Time{}, spent: map[plan.Key]bool{}}
		b.timers, b.task.Clocks = append(b.timers, t), append(b.task.Clocks, t)
	}
	return b
}

func (b *bolt) handle(a arrival) {
	b.now, b.key, b.firing = a.At, b.sender.KeyOf(a.Tuple), false
	outcome := b.task.Handle(a.input, a.Tuple, a.watermark)
	call := b.placeOfCall(a)
	for _, e := range outcome.Emissions {
		b.meet(emittedEarlier, e.Tuple.At.Before(b.now))
		b.meet(emittedLater, e.Tuple.At.After(b.now))
	}
	b.emit(outcome.Emissions, call)
	if outcome.Fails {
		feed := plan.Feed{Stream: b.sender.Inputs[a.input].Stream, Part: plan.Failed}
		b.send(b.sender, feed, event{Tuple: a.Tuple, place: call.within(len(outcome.Emissions))})
	}
}

// placeOfCall returns where in a split the tuples come from that a handler emits.
func (b *bolt) placeOfCall(a arrival) place {
	b.calls++
	switch p := a.place; {
	case !b.sender.IsFused() || b.sender.Async || !p.hasSplit():
		return place{}
	case b.sender.Inputs[0].Ordered || p.reorderer != "":
		return place{source: p.source, split: p.split, reorderer: b.sender.Name, path: []int{b.calls}}
	}
	return a.place.within(b.rank) // bolts that are fused to one sender are called in the order of their names
}
