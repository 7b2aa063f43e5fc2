package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/state"
)

func stateSize(e *env) (table, error) {
	keys := sized[int64](e, 1_000_000, 1000)
	small := state.Table{Dir: filepath.Join(e.scratch, "small"), Keys: keys}
	large := state.Table{Dir: filepath.Join(e.scratch, "large"), Keys: 10 * keys}
	for _, t := range []state.Table{small, large} {
		if err := t.Fill(); err != nil {
			return table{}, err
		}
	}
	result := table{
		about: "One task with 64-bit keys and values. The pause is its longest gap between two tuples, under full load, over two checkpoints. " +
			"The restore lasts from the start of the run to its first tuple, with the files in the page cache.",
		unit: "ms",
		slow: true,
	}
	compare := func(what string, take func(state.Table) (time.Duration, error)) {
		name := func(t state.Table) string { return fmt.Sprintf("%s, %d keys", what, t.Keys) }
		for _, t := range []state.Table{small, large} {
			result.contenders = append(result.contenders, contender{name: name(t), profiled: true, run: func() (float64, error) {
				took, err := take(t)
				return took.Seconds() * 1000, err
			}})
		}
		result.ratios = append(result.ratios, ratio{name(large), name(small), linear})
	}
	compare("pause", func(t state.Table) (time.Duration, error) { return t.Pause(e.checkpointInterval()) })
	compare("restore", state.Table.Restore)
	return result, nil
}
