package metamorphic

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

const defaultTimedTopologies = 16

// A timedSubject has a plan, from which both its source and its result follow.
type timedSubject struct {
	*subject
	plan *plan.Topology
}

func drawTimedSubject(t *testing.T, seed int) timedSubject {
	t.Helper()
	records := timedRecords(seed)
	p := plan.Draw(seed, records)
	s := timedFamily.newSubject(t, p)
	s.adaptConfigs(records)
	return s
}

func TestEventTimeEqualsModel(t *testing.T) {
	var subjects []timedSubject
	for i := range topologyCount(defaultTimedTopologies) {
		subjects = append(subjects, drawTimedSubject(t, *firstSeed+i))
	}
	program := build(t, timedFamily.programFiles(t, subjects))

	var covered coverage
	compareWithModel(t, program, subjects, covered.addTimed)
	t.Cleanup(func() { covered.check(t, defaultTimedTopologies, timedFeatures()) })
}

// compareWithModel runs each subject in all of its configurations, and tells cover of each run.
func compareWithModel(t *testing.T, p program, subjects []timedSubject, cover func(timedSubject, workload.Config, timed.Result, model.Result)) {
	for _, s := range subjects {
		t.Run(fmt.Sprint("seed=", s.seed), func(t *testing.T) {
			t.Parallel()
			want := model.Run(s.plan)
			for i, config := range s.configs {
				result, err := run[timed.Result](t, p, s.subject, config)
				if err == nil {
					err = cmp.Or(s.judge(config, result, want), s.checkNothingStored(result))
				}
				if err != nil {
					t.Fatal(s.describeFailure(t, i, err))
				}
				cover(s, config, result, want)
			}
		})
	}
}
