package engine

// A Monitor reads a run's figures from any goroutine.
type Monitor struct{ x *execution }

// Totals counts the tuples of a run so far.
type Totals struct {
	Input   uint64 // emitted by spouts
	Emitted uint64 // emitted by all components
}

// Totals returns the counts at this moment.
func (m Monitor) Totals() (totals Totals) {
	for _, t := range m.x.tasks {
		emitted := t.emitted()
		totals.Emitted += emitted
		if t.stage.isSpout() {
			totals.Input += emitted
		}
	}
	return totals
}
