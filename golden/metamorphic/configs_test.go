package metamorphic

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

const mostTasks = 5

var interruptions = []workload.Ending{workload.Stop, workload.FailInNext, workload.FailInCheckpoint, workload.FailInCommit}

// A configurer draws the configurations of one topology.
type configurer struct {
	*rand.Rand
	model *dsl.Topology
}

func drawConfigs(model *dsl.Topology, seed int) []workload.Config {
	c := configurer{rand.New(rand.NewPCG(uint64(seed), 0)), model}
	plain := workload.Run{Parallelism: c.parallelism(1), Ending: workload.Finish}
	declared := workload.Run{SerializeAll: true, Ending: workload.Finish}
	configs := []workload.Config{
		{Runs: []workload.Run{plain}},
		{Runs: []workload.Run{declared}},
		{Runs: []workload.Run{c.run(workload.Finish)}},
		{Runs: c.restarts()},
		{Runs: c.restarts()},
		{Runs: c.restarts()},
	}
	for i := range configs {
		configs[i].Tuples = 10_000
		if testing.Short() {
			configs[i].Tuples = 2000
		}
		if i > 0 {
			configs[i].Procs = pick(c, 0, 1, 4)
		}
	}
	return configs
}

// restarts returns runs with checkpoints, of which several end early.
func (c configurer) restarts() []workload.Run {
	var endings []workload.Ending
	for _, i := range c.Perm(len(interruptions))[:2+c.IntN(2)] {
		endings = append(endings, interruptions[i])
	}
	if c.oneIn(4) {
		endings = append(endings, workload.FailInDrain)
	}
	endings = append(endings, workload.Finish)
	if c.oneIn(4) {
		endings = append(endings, workload.Finish) // a finished job stays as it is
	}

	var runs []workload.Run
	for _, ending := range endings {
		run := c.run(ending)
		run.CheckpointInterval = pick(c, 100*time.Microsecond, time.Millisecond, 5*time.Millisecond)
		run.SpoutsBlock, run.Sprinter = c.oneIn(2), c.oneIn(6)
		if runs != nil {
			c.keepParallelismOfValues(run.Parallelism, runs[0].Parallelism)
		}
		runs = append(runs, run)
	}
	return runs
}

func (c configurer) run(ending workload.Ending) workload.Run {
	run := workload.Run{
		Parallelism:  c.parallelism(mostTasks),
		SerializeAll: c.oneIn(4),
		Workers:      pick(c, 0, 0, 2, 3),
		Async:        map[string]int{},
		Ending:       ending,
	}
	bolts := slices.DeleteFunc(slices.Clone(c.model.Components), func(c *dsl.Component) bool { return c.Spout })
	for _, bolt := range bolts {
		if c.oneIn(4) {
			run.Async[bolt.Name] = pick(c, 1, 4, 64)
		}
	}
	if !slices.Contains([]workload.Ending{workload.Finish, workload.Stop, workload.FailInNext}, ending) {
		run.Victim = pick(c, bolts...).Name
	}
	return run
}

func (c configurer) parallelism(most int) map[string]int {
	tasks := map[string]int{}
	for _, component := range c.model.Components {
		if !component.Fused {
			tasks[component.Name] = 1 + c.IntN(most)
		}
	}
	for _, component := range c.model.Components {
		for _, in := range component.Inputs {
			if in.Grouping == dsl.GroupingAll && hasBroadcast(component) {
				tasks[in.From[0].Name] = 1
			}
		}
	}
	return tasks
}

// keepParallelismOfValues undoes the changes that a restore would refuse.
func (c configurer) keepParallelismOfValues(tasks, before map[string]int) {
	for _, component := range c.model.Components {
		if head := chainHead(component).Name; hasValue(component) {
			tasks[head] = before[head]
		}
	}
}

func hasValue(c *dsl.Component) bool {
	return slices.ContainsFunc(c.States, func(s *dsl.State) bool { return !s.Keyed && !s.Broadcast })
}

func hasBroadcast(c *dsl.Component) bool {
	return slices.ContainsFunc(c.States, func(s *dsl.State) bool { return s.Broadcast })
}

// chainHead returns the component whose parallelism c has.
func chainHead(c *dsl.Component) *dsl.Component {
	for c.Fused {
		c = c.Inputs[0].From[0]
	}
	return c
}

func (c configurer) oneIn(n int) bool { return c.IntN(n) == 0 }

func pick[T any](c configurer, choices ...T) T { return choices[c.IntN(len(choices))] }
