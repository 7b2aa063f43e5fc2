package metamorphic

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// features must each have been at work, with tuples, in some default topology.
func features() []string {
	list := []string{
		"several inputs", "several senders", "failed", "retry", "skip", "tick", "async", "async and fused",
		"fused to a spout", "fused to a bolt", "value restored", "keys restored", "keys rescaled", "key of several fields",
		"broadcast state restored",
		"list", "map", "optional", "enum", "struct", "custom type",
		string(workload.FailInDrain),
	}
	for _, ending := range interruptions {
		list = append(list, string(ending))
	}
	for _, name := range dsl.BuiltinNames() {
		list = append(list, dsl.BuiltinGoType(name))
	}
	for _, name := range dsl.GroupingNames() {
		list = append(list, "by "+name)
	}
	list = slices.Concat(list, gocode.BoltInput.Has(gocode.Traits()...), gocode.State.Has(gocode.Traits()...),
		gocode.BoltKey.Has(gocode.Struct, gocode.Named, gocode.UUID, gocode.Decimal, gocode.ImmutableDecimal))
	slices.Sort(list)
	return slices.Compact(list)
}

var kindNames = map[dsl.Kind]string{
	dsl.KindList: "list", dsl.KindMap: "map", dsl.KindOptional: "optional",
	dsl.KindEnum: "enum", dsl.KindStruct: "struct", dsl.KindCustom: "custom type",
}

// coverage keeps a change to the drawing from quietly leaving a feature untested.
type coverage struct {
	mu    sync.Mutex
	seeds map[int]bool
	seen  map[string]bool
}

func (c *coverage) add(s *subject, config workload.Config, result workload.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begin(s.seed)
	for i, run := range config.Runs {
		c.note(string(run.Ending), true)
		c.note("tick", result.Runs[i].Ticks > 0)
	}
	for _, bolt := range s.model.Components {
		if c.addInputs(bolt, result.Tallies) {
			c.addBolt(bolt, config, result)
		}
	}
}

func (c *coverage) begin(seed int) {
	if c.seen == nil {
		c.seeds, c.seen = map[int]bool{}, map[string]bool{}
	}
	c.seeds[seed] = true
}

// addInputs reports whether the bolt got any tuple.
func (c *coverage) addInputs(bolt *dsl.Component, tallies workload.Tallies) bool {
	busy := 0
	for _, in := range bolt.Inputs {
		senders := slices.DeleteFunc(slices.Clone(in.From), func(sender *dsl.Component) bool {
			return tallies[workload.Arrivals(bolt, in, sender)].Count == 0
		})
		if len(senders) == 0 {
			continue
		}
		busy++
		c.note("by "+in.Grouping.String(), true)
		c.note("failed", in.Failed)
		c.note("several senders", len(senders) > 1)
		c.note("fused to a spout", bolt.Fused && senders[0].Spout)
		c.note("fused to a bolt", bolt.Fused && !senders[0].Spout)
		c.addFields(in.Stream)
		c.noteAll(gocode.InputUses(bolt, in))
	}
	c.note("several inputs", busy > 1)
	return busy > 0
}

func (c *coverage) addBolt(bolt *dsl.Component, config workload.Config, result workload.Result) {
	c.note("retry", result.Tallies[workload.Retries(bolt)].Count > 0)
	c.note("skip", result.Tallies[workload.Losses(bolt)].Count > 0 && len(bolt.FailedOutputs) == 0)
	head := chainHead(bolt).Name
	for i, run := range config.Runs {
		c.note("async", run.Async[bolt.Name] > 0)
		c.note("async and fused", run.Async[bolt.Name] > 0 && bolt.Fused)
		if i > 0 {
			c.noteAll(gocode.StateUses(bolt))
		}
		c.note("value restored", i > 0 && hasValue(bolt))
		c.note("broadcast state restored", i > 0 && hasBroadcast(bolt))
		if result.Runs[i].RestoredKeys[bolt.Name] > 1 {
			c.note("keys restored", true)
			c.note("keys rescaled", run.Parallelism[head] != config.Runs[i-1].Parallelism[head])
			c.note("key of several fields", len(bolt.Key.Fields) > 1)
		}
	}
}

func (c *coverage) addFields(s *dsl.Struct) {
	for _, field := range s.Fields {
		for t := field.Type; t != nil; t = t.Elem {
			if name, ok := kindNames[t.Kind]; ok {
				c.note(name, true)
			} else if t.Go == nil {
				c.note(dsl.BuiltinGoType(t.String()), true)
			}
			if t.Kind == dsl.KindStruct {
				c.addFields(t.Struct)
			}
		}
	}
}

func (c *coverage) note(feature string, seen bool) { c.seen[feature] = c.seen[feature] || seen }

func (c *coverage) noteAll(features []string) {
	for _, feature := range features {
		c.note(feature, true)
	}
}

func (c *coverage) check(t *testing.T, seeds int, features []string) {
	t.Helper()
	// A few seeds, or some that were picked by -run, need not cover everything.
	if t.Failed() || len(c.seeds) < seeds || *firstSeed != defaultSeed {
		return
	}
	if missed := slices.DeleteFunc(features, func(f string) bool { return c.seen[f] }); len(missed) > 0 {
		t.Errorf("no topology put these to work; draw them more often, or change the salt of the seeds: %s", strings.Join(missed, ", "))
	}
}
