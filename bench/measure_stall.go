package main

import (
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/stall"
	"github.com/topoc-dev/topoc/bench/workload/tally"
)

var stallChild = newChildJob("stall", func(args childArgs) (float64, error) {
	return peakAfter(summing(func(n int64) (tally.Sum, error) { return stall.Topoc(n, args.Pause) }), args.N)
})

func stallMemory(e *env) (table, error) {
	args := childArgs{N: sized[int64](e, 1000, 16), Pause: sized(e, 500*time.Millisecond, 10*time.Millisecond)}
	return table{
		about: fmt.Sprintf("Peak resident memory of a new process that sends %d tuples of 1 MiB to a bolt, "+
			"which stalls for %v after a quarter of them.", args.N, args.Pause),
		unit:       "MiB",
		contenders: []contender{stallChild.contender(byTopoc, atMost(128), args)},
	}, nil
}
