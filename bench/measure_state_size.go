package main

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/topoc-dev/topoc/bench/workload/state"
)

// Each size has a process to itself, so that neither uses the other's memory.
var (
	pauseChild = newChildJob("pause", func(args childArgs) (float64, error) {
		t := state.Table{Dir: args.Dir, Keys: args.N}
		// A first run maps the memory. On a virtual machine that takes up to seven
		// times as long for the pages that the host has taken back.
		if _, err := t.Pause(args.Pause); err != nil {
			return 0, err
		}
		runtime.GC()
		took, err := t.Pause(args.Pause)
		return milliseconds(took), err
	})
	restoreChild = newChildJob("restore", func(args childArgs) (float64, error) {
		took, err := state.Table{Dir: args.Dir, Keys: args.N}.Restore()
		return milliseconds(took), err
	})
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
		about: "One task with 64-bit keys and values. The pause is its longest gap between two tuples, under full load, over two checkpoints " +
			"of a process that has taken some before. The restore lasts from the start of a new process's run to its first tuple, with the files in the page cache.",
		unit: "ms",
	}
	for _, job := range []childJob{pauseChild, restoreChild} {
		name := func(t state.Table) string { return fmt.Sprintf("%s, %d keys", job, t.Keys) }
		for _, t := range []state.Table{small, large} {
			args := childArgs{Dir: t.Dir, N: t.Keys, Pause: e.checkpointInterval()}
			result.contenders = append(result.contenders, job.contender(name(t), goal{}, args))
		}
		result.ratios = append(result.ratios, ratio{name(large), name(small), linear})
	}
	return result, nil
}
