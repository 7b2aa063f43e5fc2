package engine

import (
	"slices"
	"time"
)

// A Watermark is a component's `watermark` and `on_late` lines.
type Watermark struct {
	Lag, Idle, Ahead time.Duration
	SkipLate         bool
}

// A stageTime says how event time flows through a stage. It is read-only.
type stageTime struct {
	emits bool // a timed stream
	// senders and receivers are the stages at the other end of its timed subscriptions.
	senders, receivers []*stage

	// source is the stage's place in [plan.sources], if it is one.
	source int
	// meets has the sources that share a task downstream with this one.
	meets []*stage

	// hasRival says that an ordered input takes the same split's tuples from this
	// stage and from another, so that its links alone do not keep their order.
	hasRival bool
	// feedsTimer says that a stage downstream has a timer that goes by event time.
	feedsTimer bool
}

func (s *stage) isSource() bool { return s.time.emits && len(s.time.senders) == 0 }

func (s *stage) isTimed() bool { return s.time.emits || len(s.time.senders) > 0 }

// splitSource returns the source whose splits the stage's timed tuples come from,
// by calls alone, and whether they have waited in an ordered input on the way.
func (s *stage) splitSource() (source *stage, reordered bool) {
	for ; s != nil && s.isTimed(); s = s.sender {
		if s.isSource() {
			return s, reordered
		}
		reordered = reordered || s.Inputs[0].isOrdered()
	}
	return nil, false
}

// planTime runs after the stubs, which make sources of the bolts that they replace.
func (p *plan) planTime() {
	for _, s := range p.stages {
		s.time.emits = slices.ContainsFunc(s.Outputs, Output.isTimed)
		for _, input := range s.Inputs {
			if input.isTimed() {
				for _, from := range p.sendersOf(input) {
					s.time.senders, from.time.receivers = append(s.time.senders, from), append(from.time.receivers, s)
				}
			}
		}
	}
	for _, s := range p.stages {
		if s.isSource() {
			s.time.source, p.sources = len(p.sources), append(p.sources, s)
		}
		for _, input := range s.Inputs {
			if input.usesOrigin() {
				markRivals(p.sendersOf(input))
			}
		}
	}
	timing := slices.DeleteFunc(slices.Clone(p.stages), func(s *stage) bool { return !slices.ContainsFunc(s.States, isEventTimer) })
	for _, s := range reach(timing, func(s *stage) []*stage { return s.time.senders }) {
		s.time.feedsTimer = true
	}
	for _, source := range p.sources {
		// A fused bolt has one sending task, so nobody meets there.
		meetings := slices.DeleteFunc(source.downstream(), func(s *stage) bool { return s.sender != nil })
		source.time.meets = slices.DeleteFunc(reach(meetings, func(s *stage) []*stage { return s.time.senders }), func(s *stage) bool { return !s.isSource() })
	}
}

func (p *plan) sendersOf(input Input) (senders []*stage) {
	for _, name := range input.senders() {
		senders = append(senders, p.byName[name])
	}
	return senders
}

func markRivals(senders []*stage) {
	bySource := map[*stage]*stage{}
	for _, s := range senders {
		if source, reordered := s.splitSource(); source != nil && !reordered {
			if other := bySource[source]; other != nil {
				s.time.hasRival, other.time.hasRival = true, true
			}
			bySource[source] = s
		}
	}
}

// downstream returns the stages whose watermarks depend on that of s.
func (s *stage) downstream() []*stage {
	return reach([]*stage{s}, func(s *stage) []*stage { return s.time.receivers })
}

// reach returns the stages that are one step or more from any of those given.
func reach(from []*stage, step func(*stage) []*stage) (reached []*stage) {
	seen := map[*stage]bool{}
	visit := func(s *stage) {
		for _, next := range step(s) {
			if !seen[next] {
				seen[next], reached = true, append(reached, next)
			}
		}
	}
	for pending := from; len(pending) > 0; {
		known := len(reached)
		for _, s := range pending {
			visit(s)
		}
		pending = reached[known:]
	}
	return reached
}
