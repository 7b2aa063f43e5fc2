package main

import (
	"fmt"
	"os"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/state"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func (e *env) checkpointInterval() time.Duration { return sized(e, time.Second, 10*time.Millisecond) }

func stateSpeed(e *env) (table, error) {
	const (
		byMap   = "plain map, no checkpoints"
		byState = "keyed state, checkpoints"
		stretch = 6 // times the usual length of a run, to span several checkpoints
	)
	t, err := e.loadText()
	if err != nil {
		return table{}, err
	}
	counting := func(name string, count func(repeats int64) ([]wordcount.Counts, error)) contender {
		c := e.speed(name, t.reference.Words, func(n int64) (time.Duration, error) {
			start := time.Now()
			counts, err := count(n * stretch)
			took := time.Since(start)
			if err != nil {
				return 0, err
			}
			return took / stretch, t.reference.Check(counts, n*stretch)
		})
		c.profiled = true
		return c
	}
	plain := counting(byMap, func(n int64) ([]wordcount.Counts, error) { return wordcount.Topoc(t.lines, n) })
	var checkpoints int64
	keyed := counting(byState, func(n int64) (counts []wordcount.Counts, err error) {
		dir, err := os.MkdirTemp(e.scratch, "checkpoints-")
		if err != nil {
			return nil, err
		}
		counts, checkpoints, err = state.CountWords(t.lines, n, topo.Checkpoints(dir, e.checkpointInterval()))
		return counts, err
	})
	once := keyed.run
	keyed.run = func() (float64, error) {
		const tries = 4 // a run that was much too short makes the next one longer
		for range tries {
			if figure, err := once(); err != nil || checkpoints >= sized[int64](e, 2, 0) {
				return figure, err
			}
		}
		return 0, fmt.Errorf("%d runs in a row spanned fewer than two checkpoints", tries)
	}
	return table{
		about: fmt.Sprintf("The word count over %s, in keyed state with a checkpoint to disk every %v. A run spans at least two, and its time includes the final one.",
			t.name, e.checkpointInterval()),
		unit:       "M words/s",
		contenders: []contender{plain, keyed},
		ratios:     []ratio{{byState, byMap, atLeast(0.85)}},
	}, nil
}
