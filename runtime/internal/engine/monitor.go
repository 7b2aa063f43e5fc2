package engine

import "github.com/topoc-dev/topoc/runtime/stats"

// A Monitor reads a run's figures from any goroutine.
type Monitor struct{ figures *figures }

// Finished reports whether the run has ended because its input did.
func (m Monitor) Finished() bool { return m.figures.life.finished.Load() }

// CaughtUp reports whether the run has stopped itself, as [Config.UntilCaughtUp] asks.
func (m Monitor) CaughtUp() bool { return m.figures.life.caughtUp.Load() }

// Worker returns the worker that this process is, and how many there are.
func (m Monitor) Worker() (index, of int) {
	return m.figures.workers.self, len(m.figures.workers.peers)
}

// Totals counts the tuples of a run so far.
type Totals struct {
	Input   uint64 // emitted by spouts
	Emitted uint64 // emitted by all components
	Skipped uint64 // by on_error skip
	Backlog stats.Backlog
}

// Totals returns the counts at this moment.
func (m Monitor) Totals() (totals Totals) {
	for _, t := range m.figures.tasks.local {
		tuples := t.outputs.emitted()
		totals.Emitted += tuples
		totals.Skipped += t.failures.log.read().Skipped
		for _, source := range t.meter.readSources() {
			for _, split := range source.Splits() {
				addBacklog(&totals.Backlog, split)
			}
		}
		if t.stage.isSpout() {
			totals.Input += tuples
		}
	}
	return totals
}

// Progress returns the share of the input that has been read, if every spout knows its size.
func (m Monitor) Progress() (share float64, known bool) {
	var sum Progress
	for _, s := range m.figures.tasks.spouts {
		sources := s.task.meter.readSources()
		if len(sources) == 0 {
			return 0, false
		}
		for _, source := range sources {
			p := source.Progress()
			if p.Total < 0 {
				return 0, false
			}
			sum.Done, sum.Total = sum.Done+p.Done, sum.Total+p.Total
		}
	}
	return min(float64(sum.Done)/float64(max(sum.Total, 1)), 1), sum.Total > 0
}
