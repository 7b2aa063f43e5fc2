package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// checkParallelism refuses the counts of tasks that the program would.
func checkParallelism(t *dsl.Topology, parallelism map[string]int) error {
	byName := map[string]*dsl.Component{}
	for _, c := range t.Components {
		byName[c.Name] = c
	}
	for _, name := range slices.Sorted(maps.Keys(parallelism)) {
		switch c, count := byName[name], parallelism[name]; {
		case c == nil:
			return fmt.Errorf("parallelism of %q: no such component; there are %s", name, strings.Join(slices.Sorted(maps.Keys(byName)), ", "))
		case c.Fused:
			return fmt.Errorf("parallelism of %s: it is fused to %s and has as many tasks; set that of %s", name, c.Inputs[0].From[0].Name, c.ChainHead().Name)
		case count < 1 || count > dsl.MaxParallelism:
			return fmt.Errorf("parallelism of %s: %d is not between 1 and %d", name, count, dsl.MaxParallelism)
		}
	}
	for _, bolt := range t.Components {
		if !slices.ContainsFunc(bolt.States, func(s *dsl.State) bool { return s.Broadcast }) {
			continue
		}
		for _, in := range bolt.Inputs {
			head := in.From[0].ChainHead()
			if count := cmp.Or(parallelism[head.Name], head.Parallelism); count > 1 && in.Grouping == dsl.GroupingAll && !in.Ordered {
				return fmt.Errorf("parallelism of %s: it must be 1, and not %d, because bolt %s has broadcast state and takes %s by all, which is not ordered",
					head.Name, count, bolt.Name, in.Feed)
			}
		}
	}
	return nil
}

// forgottenParallelism points out each component whose single values are stored for other tasks
// than the source gives it. The job may have a flag that the check was not given.
func forgottenParallelism(t *dsl.Topology, given map[string]int, stored checkpoint.Schema) (lines []string) {
	tasks := map[string]int{}
	for _, c := range stored.Components {
		tasks[c.Name] = c.Tasks
	}
	for _, c := range t.Components {
		head, before := c.ChainHead(), cmp.Or(tasks[c.Name], tasks[c.Was])
		hasValue := slices.ContainsFunc(c.States, func(s *dsl.State) bool { return !s.Keyed && !s.Broadcast })
		if hasValue && before != 0 && before != head.Parallelism && given[head.Name] == 0 {
			lines = append(lines, fmt.Sprintf("if the job is started with -parallelism %s=%d, as its checkpoint suggests, give the check that flag too", head.Name, before))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
