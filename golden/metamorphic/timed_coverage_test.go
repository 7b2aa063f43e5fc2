package metamorphic

import (
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// timedFeatures must each have been at work, with tuples, in some default topology.
func timedFeatures() []string {
	list := []string{
		"a connector as source", "a plain spout as source", "a source fused to a spout", "a source fused to a bolt",
		"a source of two streams", "two sources in one chain", "a source with no lag", "late tuples skipped", "late tuples taken",
		"more tasks than splits", "splits rescaled",
		"unordered and fused", "unordered and not fused", "async and fused", "async and not fused", "async and ordered", "retry and ordered",
		"failed and ordered", "ordered by fields", "ordered by global", "ordered by all", "ordered by none",
		"several ordered inputs", "ordered from several senders", "ordered from two bolts fused to one source", "ordered below timers",
		"several timers", "a repeating timer", "timers with a key of two fields", "timers in one task", "ttl rescaled",
		"ordered before the end", "held tuples restored", "held tuples rescaled", "timers restored", "timers rescaled",
		"workers", "serialized", string(workload.FailInDrain),
	}
	list = slices.Concat(list, gocode.BoltInput.Has(gocode.Struct, gocode.Embedded, gocode.Tagged, gocode.Skipped), gocode.BoltKey.Has(gocode.Named))
	for _, ending := range interruptions {
		list = append(list, string(ending))
	}
	for _, c := range model.Cases() {
		list = append(list, string(c))
	}
	return list
}

func (c *coverage) addTimed(s timedSubject, config workload.Config, result timed.Result, want model.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin(s.seed)
	for met := range want.Met {
		c.note(string(met), true)
	}
	for i, run := range config.Runs {
		c.note(string(run.Ending), true)
		c.note("workers", run.Workers > 1)
		c.note("serialized", run.SerializeAll)
		c.note("ordered before the end", result.Runs[i].Early)
	}
	for _, component := range s.plan.Components {
		if want.Late[component.Name] > 0 {
			c.addSource(s.plan, component)
		}
		c.addTimedInputs(component, result.Observations)
		c.addGoTypes(s, component, result.Observations)
		c.addTimers(component, config.Runs[0], result.Observations)
		for i, run := range config.Runs[1:] {
			c.addRestart(component, config.Runs[i], run, result.Runs[i].Figures[component.Name])
		}
	}
}

// addGoTypes notes those of a bolt's inputs that had tuples.
func (c *coverage) addGoTypes(s timedSubject, bolt *plan.Component, observations plan.Observations) {
	checked := s.checked(bolt)
	for i, in := range bolt.Inputs {
		if len(observations[plan.Topic{Bolt: bolt.Name, Of: in.Name()}]) > 0 {
			c.noteAll(gocode.InputUses(checked, checked.Inputs[i]))
		}
	}
}

func (s timedSubject) checked(c *plan.Component) *dsl.Component {
	return s.model.Components[slices.IndexFunc(s.model.Components, func(other *dsl.Component) bool { return other.Name == c.Name })]
}

func (c *coverage) addSource(p *plan.Topology, source *plan.Component) {
	c.note("a "+string(source.Kind)+" as source", true)
	if source.IsFused() {
		c.note("a source fused to a spout", source.Inputs[0].From[0].IsSpout())
		c.note("a source fused to a bolt", !source.Inputs[0].From[0].IsSpout())
	}
	c.note("a source of two streams", len(source.Outputs) > 1 && source.Outputs[1].Timed)
	c.note("two sources in one chain", slices.ContainsFunc(p.Components, func(other *plan.Component) bool {
		return other != source && other.IsSource() && other.Head() == source.Head()
	}))
	c.note("a source with no lag", source.Lag == 0)
	c.note("late tuples skipped", source.SkipLate)
}

func (c *coverage) addTimedInputs(bolt *plan.Component, observations plan.Observations) {
	ordered := 0
	for _, in := range bolt.Inputs {
		switch {
		case len(observations[plan.Topic{Bolt: bolt.Name, Of: in.Name()}]) == 0:
		case !in.IsTimed():
			c.note("late tuples taken", in.Part == plan.Late)
		case in.Ordered:
			ordered++
			c.addOrdered(bolt, in)
		case bolt.IsFused():
			c.note("unordered and fused", true)
			c.note("async and fused", bolt.Async)
		default:
			c.note("unordered and not fused", true)
			c.note("async and not fused", bolt.Async)
		}
	}
	c.note("several ordered inputs", ordered > 1)
}

func (c *coverage) addOrdered(bolt *plan.Component, in *plan.Input) {
	c.note("ordered by "+string(in.Grouping), true)
	c.note("async and ordered", bolt.Async)
	c.note("retry and ordered", bolt.Retries)
	c.note("failed and ordered", in.Part == plan.Failed)
	c.note("ordered from several senders", len(in.From) > 1)
	fusedTo := map[*plan.Component]int{}
	for _, sender := range in.From {
		c.note("ordered below timers", len(sender.Timers) > 0)
		if sender.IsFused() && !sender.Async && !sender.Inputs[0].Ordered && !sender.IsSource() {
			above := sender.Inputs[0].From[0]
			fusedTo[above]++
			c.note("ordered from two bolts fused to one source", fusedTo[above] > 1 && above.IsSource())
		}
	}
}

func (c *coverage) addTimers(bolt *plan.Component, run workload.Run, observations plan.Observations) {
	for i, timer := range bolt.Timers {
		if len(observations[plan.Topic{Bolt: bolt.Name, Of: "timer " + timer.Name}]) > 0 {
			c.note("several timers", i > 0)
			c.note("a repeating timer", timer.Period > 0)
			c.note("timers with a key of two fields", len(bolt.Key) > 1)
			c.note("timers in one task", tasksOf(bolt, run) == 1)
		}
	}
}

// addRestart takes the last figures of the run before.
func (c *coverage) addRestart(component *plan.Component, before, run workload.Run, last timed.Figures) {
	rescaled := tasksOf(component, run) != tasksOf(component, before)
	if component.Kind == plan.Connector {
		c.note("more tasks than splits", tasksOf(component, run) > len(component.Splits))
		c.note("splits rescaled", rescaled && len(component.Splits) > 1)
	}
	if before.Ending == workload.Stop { // after which the figures are those of the checkpoint
		c.note("held tuples restored", last.Held > 0)
		c.note("held tuples rescaled", last.Held > 0 && rescaled)
		c.note("timers restored", last.Timers > 0)
		c.note("timers rescaled", last.Timers > 0 && rescaled)
		c.note("ttl rescaled", last.Timers > 0 && rescaled && len(component.States) > 1)
	}
}
