package engine

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/runtime/stats"
)

// reportedSplits is the most splits of one task that the figures list.
const reportedSplits = 100

// A SourceMeter shows how far a task has read a source. Any goroutine may use it.
type SourceMeter interface {
	Pace() Pace
	// Splits returns those with a known backlog, without their task's id.
	Splits() []stats.Split
	Progress() Progress
}

// A Pace says how a task keeps up with a source.
type Pace uint32

// The paces.
const (
	Behind Pace = iota
	// CaughtUp says that each split has had nothing to read, at some time in this run.
	CaughtUp
	Ended
)

// Progress is how much of its input a spout has read, in any unit. Total is
// negative while it is unknown, or if the input has no end.
type Progress struct{ Done, Total int64 }

// AddSource shows a source in the task's figures.
func (t *Task) AddSource(m SourceMeter) {
	t.meter.sources.Store(new(append(slices.Clip(t.meter.readSources()), m)))
}

func (m *taskMeter) readSources() []SourceMeter {
	if sources := m.sources.Load(); sources != nil {
		return *sources
	}
	return nil
}

func (m *taskMeter) hasSourceAt(pace Pace) bool {
	return slices.ContainsFunc(m.readSources(), func(source SourceMeter) bool { return source.Pace() == pace })
}

func addBacklog(sum *stats.Backlog, split stats.Split) {
	sum.Bytes += split.Backlog.Bytes
	sum.Messages += split.Backlog.Messages
}

// addSplits sums the backlog of a task's splits, and lists those with the most.
func (s *taskShare) addSplits(t *Task) {
	for _, source := range t.meter.readSources() {
		s.Splits = append(s.Splits, source.Splits()...)
	}
	for i := range s.Splits {
		split := &s.Splits[i]
		split.Component, split.Task = t.stage.Name, int(t.id)
		addBacklog(&s.Backlog, *split)
	}
	s.SplitCount = len(s.Splits)
	slices.SortFunc(s.Splits, func(a, b stats.Split) int {
		return cmp.Or(cmp.Compare(b.Backlog.Bytes+b.Backlog.Messages, a.Backlog.Bytes+a.Backlog.Messages), cmp.Compare(a.ID, b.ID))
	})
	s.Splits = s.Splits[:min(len(s.Splits), reportedSplits)]
}
