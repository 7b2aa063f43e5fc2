package metamorphic

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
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
		if want, got := (view{want.Observations, c, single}), (view{got.Observations, c, single}); want.sum() != got.sum() {
			return fmt.Errorf("%s differs from the model (-model +this run), first in:\n%s", c.Name, differences(want, got))
		}
	}
	var leads []workload.Trace
	for _, trace := range got.Runs {
		leads = append(leads, trace.Lead)
	}
	return errors.Join(checkResumptions(config.Runs, leads), s.checkFigures(got.Runs, want))
}

// A view has what one bolt's observations must have in common with the model's.
type view struct {
	observations plan.Observations
	bolt         *plan.Component
	single       bool // it has had one task in every run
}

type entry struct {
	plan.Observation
	of string
}

func (v view) entries(yield func(entry) bool) {
	for topic, list := range v.observations {
		if topic.Bolt != v.bolt.Name {
			continue
		}
		for _, o := range list {
			if !v.single {
				o.After = 0
			}
			if !yield(entry{o, topic.Of}) {
				return
			}
		}
	}
}

var entrySeed = maphash.MakeSeed()

func (v view) sum() (sum uint64) {
	for e := range v.entries {
		sum += maphash.Comparable(entrySeed, e)
	}
	return sum
}

// differences lists the earliest entries that only one side has.
func differences(want, got view) string {
	surplus := map[entry]int{}
	for e := range want.entries {
		surplus[e]--
	}
	for e := range got.entries {
		surplus[e]++
	}
	maps.DeleteFunc(surplus, func(_ entry, n int) bool { return n == 0 })
	sorted := slices.SortedFunc(maps.Keys(surplus), func(a, b entry) int {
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
