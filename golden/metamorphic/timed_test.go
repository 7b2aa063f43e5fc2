package metamorphic

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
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
	s := timedSubject{newSubject(t, seed, p.Source(), timedFamily.shared), p}
	s.source = plan.SharedSource() + "\n" + s.source // for a failure to show
	s.adaptConfigs(records)
	return s
}

func TestEventTimeEqualsModel(t *testing.T) {
	var subjects []timedSubject
	for i := range cmp.Or(*topologies, defaultTimedTopologies) {
		subjects = append(subjects, drawTimedSubject(t, *firstSeed+i))
	}
	program := build(t, timedFamily.programFiles(t, subjects))

	var covered coverage
	for _, s := range subjects {
		t.Run(fmt.Sprint("seed=", s.seed), func(t *testing.T) {
			t.Parallel()
			want := model.Run(s.plan)
			for i, config := range s.configs {
				result, err := run[timed.Result](t, program, s.subject, config)
				if err == nil {
					err = s.judge(config, result, want)
				}
				if err != nil {
					t.Fatal(s.describeFailure(t, i, err))
				}
				covered.addTimed(s, config, result, want)
			}
		})
	}
	t.Cleanup(func() { covered.check(t, defaultTimedTopologies, timedFeatures()) })
}
