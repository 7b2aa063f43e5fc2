package metamorphic

import (
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A timedSubject has a plan, from which both its source and its result follow.
type timedSubject struct {
	*subject
	plan *plan.Topology
}

func drawTimedSubject(t *testing.T, seed int) timedSubject {
	t.Helper()
	records := timedRecords(seed)
	p := plan.Draw(seed, records)
	s := timedSubject{newSubject(t, seed, p.Source()), p}
	s.handlers = expand(t, timedHandlers, p)
	s.adaptConfigs(records)
	return s
}

func TestEventTimeEqualsModel(t *testing.T) {
	var timedSubjects []timedSubject
	var subjects []*subject
	for i := range *topologies {
		s := drawTimedSubject(t, *firstSeed+i)
		timedSubjects, subjects = append(timedSubjects, s), append(subjects, s.subject)
	}
	program := build(t, "timed", subjects)

	var covered coverage
	for _, s := range timedSubjects {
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
	t.Cleanup(func() { covered.check(t, timedFeatures()) })
}
