package timed

import (
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// A Result is what came of a configuration.
type Result struct {
	Observations plan.Observations
	// Runs depend on the configuration, and show that it did what it says.
	Runs []Trace
	// Stored counts the keyed entries of each component in the last checkpoint.
	Stored map[string]int
}

// A Trace is what happened in one run.
type Trace struct {
	// Lead has the positions of the longest split.
	Lead workload.Trace
	// Early says that an ordered tuple or a timer ran before the watermark was final.
	Early bool
	// Restored counts the keyed entries of each component in the checkpoint that it started from.
	Restored map[string]int
	// Figures are the last of each component.
	Figures map[string]Figures
}

// Figures are the sums of those of a component's tasks.
type Figures struct {
	Late                  uint64
	Held, Timers, Windows int
}

func (f *Factory) trace(components []stats.Component) Trace {
	lead := f.script.lead
	trace := Trace{
		Lead:  workload.Trace{From: uint64(lead.first), To: uint64(lead.position.Load()), Records: uint64(len(lead.Records))},
		Early: f.early.Load(), Restored: f.restored, Figures: map[string]Figures{},
	}
	for _, c := range components {
		var sum Figures
		for _, task := range c.Tasks {
			sum = Figures{sum.Late + task.Late, sum.Held + task.Held, sum.Timers + task.Timers, sum.Windows + task.Windows}
		}
		trace.Figures[c.Name] = sum
	}
	return trace
}
