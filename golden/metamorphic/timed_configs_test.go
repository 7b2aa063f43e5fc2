package metamorphic

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// backfillEvery is the number of seeds for one with a long input.
const backfillEvery = 16

func timedRecords(seed int) int {
	switch {
	case testing.Short():
		return 600
	case seed%backfillEvery == 0:
		return plan.Backfill
	}
	return 2000
}

// adaptConfigs fits those that any topology gets to the plan, and adds stalls.
func (s timedSubject) adaptConfigs(records int) {
	c := configurer{rand.New(rand.NewPCG(uint64(s.seed), 1)), s.model}
	if records == plan.Backfill {
		s.configs = s.configs[2:4] // one whole run, and one set of restarts
	}
	for i := range s.configs {
		config := &s.configs[i]
		config.Tuples = records
		for j := range config.Runs {
			if run := &config.Runs[j]; i > 1 || records == plan.Backfill {
				run.Stalls, run.MaxOpen = c.Uint64(), pick(c, 0, 0, 2)
			}
		}
		for _, component := range s.plan.Components {
			// A bolt that never has a second task shows the order of its keys.
			single := c.oneIn(5)
			for j := range config.Runs {
				c.adapt(&config.Runs[j], component, single)
			}
		}
		if i == hurriedConfig {
			c.hurry(config.Runs, s.plan)
		}
	}
}

// hurriedConfig is the one whose checkpoints hold the tuples that are ahead of their barriers.
const hurriedConfig = 4

func (c configurer) hurry(runs []workload.Run, p *plan.Topology) {
	for i := range runs {
		runs[i].LateRound = pick(c, 20*time.Microsecond, 200*time.Microsecond)
		for _, bolt := range p.Components {
			// Each of its tasks may have got to another of those tuples, and remembers its own.
			if slices.ContainsFunc(bolt.Inputs, func(in *plan.Input) bool { return in.Grouping == plan.All }) {
				runs[i].Parallelism[bolt.Name] = runs[0].Parallelism[bolt.Name]
			}
		}
	}
}

func (c configurer) adapt(run *workload.Run, component *plan.Component, single bool) {
	switch {
	case component.Kind == plan.Plain:
		delete(run.Parallelism, component.Name) // its tasks are its splits
	case single && run.Parallelism[component.Name] > 0:
		run.Parallelism[component.Name] = 1
	}
	switch {
	case component.Async:
		if run.Async == nil {
			run.Async = map[string]int{}
		}
		run.Async[component.Name] = pick(c, 1, 4, 64)
	case component.Head().IsSpout():
		delete(run.Async, component.Name) // its tuples would lose their split
	}
}

// tasksOf returns the parallelism of a component in a run.
func tasksOf(c *plan.Component, run workload.Run) int {
	head := c.Head()
	if head.Kind == plan.Plain {
		return len(head.Splits)
	}
	return max(run.Parallelism[head.Name], 1)
}
