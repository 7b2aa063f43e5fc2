package metamorphic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/model"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// mostDifferences is the number that a failure shows.
const mostDifferences = 12

// judge returns what is wrong with a result. Of the bolts that differ from the
// model it names the first, since those below it then differ too.
func (s timedSubject) judge(config workload.Config, got timed.Result, want model.Result) error {
	for _, c := range s.plan.Components {
		single := !slices.ContainsFunc(config.Runs, func(run workload.Run) bool { return tasksOf(c, run) > 1 })
		if diff := differences(c, single, want.Observations, got.Observations); diff != "" {
			return fmt.Errorf("%s differs from the model (-model +this run), first in:\n%s", c.Name, diff)
		}
	}
	var leads []workload.Trace
	for _, trace := range got.Runs {
		leads = append(leads, trace.Lead)
	}
	return errors.Join(checkResumptions(config.Runs, leads), s.checkFigures(got.Runs, want))
}

type difference struct {
	plan.Observation
	of string
}

// differences lists the earliest observations of a bolt that only one side has.
func differences(c *plan.Component, single bool, want, got plan.Observations) string {
	surplus := map[difference]int{}
	for sign, observations := range map[int]plan.Observations{-1: want, +1: got} {
		for topic, list := range observations {
			if topic.Bolt != c.Name {
				continue
			}
			for _, o := range list {
				if !single {
					o.After = 0
				}
				surplus[difference{o, topic.Of}] += sign
			}
		}
	}
	maps.DeleteFunc(surplus, func(_ difference, n int) bool { return n == 0 })
	sorted := slices.SortedFunc(maps.Keys(surplus), func(a, b difference) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID), cmp.Compare(surplus[a], surplus[b]))
	})
	var text strings.Builder
	for _, d := range sorted[:min(len(sorted), mostDifferences)] {
		fmt.Fprintf(&text, "%+d %v: %s\n", surplus[d], d.Observation, d.of)
	}
	return text.String()
}

// checkFigures requires that the stats agree with the model, and that the end leaves nothing pending.
func (s timedSubject) checkFigures(runs []timed.Trace, want model.Result) error {
	if len(runs) > 1 {
		return nil // they start again with each run
	}
	for _, c := range s.plan.Components {
		if got, want := runs[0].Figures[c.Name], (timed.Figures{Late: want.Late[c.Name]}); got != want {
			return fmt.Errorf("the last figures of %s are %+v, and not %+v", c.Name, got, want)
		}
	}
	return nil
}
