package main

import (
	"fmt"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wide"
)

const narrowEdge, wideEdge = "2 x 2", "256 x 256"

var wideChild = newChildJob("wide", func(args childArgs) (float64, error) {
	return peakAfter(wideJob(args.Width), args.N)
})

func wideJob(width int) job {
	return summing(func(n int64) (tally.Sum, error) { return wide.Topoc(n, width) })
}

func wideTuples(e *env) int64 { return sized[int64](e, 50_000_000, 10_000) }

func wideSpeed(e *env) (table, error) {
	n := wideTuples(e)
	sending := func(name string, width int) contender {
		return contender{name: name, profiled: true, run: func() (float64, error) {
			took, err := wideJob(width)(n)
			return millionsPerSecond(n, took), err
		}}
	}
	return table{
		about:      fmt.Sprintf("%d tuples of 16 bytes over a fields edge, in equal shares from all the senders. The run's start and end are timed too.", n),
		unit:       "M tuples/s",
		contenders: []contender{sending(narrowEdge, 2), sending(wideEdge, 256)},
		ratios:     []ratio{{wideEdge, narrowEdge, atLeast(0.25)}},
	}, nil
}

func wideMemory(e *env) (table, error) {
	n := wideTuples(e)
	return table{
		about:      fmt.Sprintf("Peak resident memory of a new process that sends %d tuples of 16 bytes over a fields edge.", n),
		unit:       "MiB",
		contenders: []contender{wideChild.contender(wideEdge, atMost(512), childArgs{N: n, Width: 256})},
	}, nil
}
