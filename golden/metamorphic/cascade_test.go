package metamorphic

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// defaultCascades are few, because each window and join takes about a second to compile.
const defaultCascades, shortCascades = 4, 2

var cascadeFamily = family{
	Draw: "DrawCascade", Streams: plan.SampleStreams(), Samples: true, shared: plan.SampleSource(),
}

// floodSeed is the one that has a long input.
const floodSeed = 4

func cascadeRecords(seed int) int {
	switch {
	case testing.Short():
		return 1500
	case seed == floodSeed:
		return plan.Flood
	}
	return 4000
}

func drawCascade(t *testing.T, seed int) timedSubject {
	t.Helper()
	records := cascadeRecords(seed)
	p := plan.DrawCascade(seed, records)
	s := cascadeFamily.newSubject(t, p)
	s.adaptConfigs(records)
	s.configs = s.configs[:5]
	if records == plan.Flood {
		s.configs = []workload.Config{s.configs[0], s.configs[4]}
	}
	s.planCrashes()
	return s
}

// planCrashes has the last configuration killed where it would stop or fail, and leaves other failures to bolts.
func (s timedSubject) planCrashes() {
	c := configurer{rand.New(rand.NewPCG(uint64(s.seed), 2)), s.model}
	bolts := slices.DeleteFunc(slices.Clone(s.plan.Components), func(c *plan.Component) bool { return c.IsSpout() || c.IsOperator() })
	for i, config := range s.configs {
		for j := range config.Runs {
			switch run := &config.Runs[j]; {
			case i == len(s.configs)-1 && !run.Ending.ReadsAll():
				run.Ending, run.Victim = workload.Kill, ""
			case run.Victim != "":
				run.Victim = pick(c, bolts...).Name
			}
		}
	}
}

func TestWindowsAndJoinsEqualModel(t *testing.T) {
	var subjects []timedSubject
	n := defaultCascades
	if testing.Short() {
		n = shortCascades
	}
	for i := range cmp.Or(*topologies, n) {
		subjects = append(subjects, drawCascade(t, *firstSeed+i))
	}
	program := build(t, cascadeFamily.programFiles(t, subjects))

	var covered coverage
	compareWithModel(t, program, subjects, covered.addCascade)
	if !testing.Short() { // whose inputs are too short for some features
		t.Cleanup(func() { covered.check(t, defaultCascades, cascadeFeatures()) })
	}
}

// checkNothingStored requires that the last checkpoint has no window and no tuple of a join.
func (s timedSubject) checkNothingStored(result timed.Result) error {
	for _, c := range s.plan.Components {
		if n := result.Stored[c.Name]; c.IsOperator() && n > 0 {
			return fmt.Errorf("the last checkpoint has %d entries of %s", n, c.Name)
		}
	}
	return nil
}
