package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/cpu"
	"github.com/topoc-dev/topoc/bench/workload/hop"
)

var idleChild = newChildJob("idle", func(args childArgs) (percent float64, err error) {
	_, runErr := hop.Topoc(1, args.N, func() { percent, err = cpuPercentOver(args.Pause) })
	return percent, errors.Join(runErr, err)
})

func cpuPercentOver(pause time.Duration) (float64, error) {
	before, err := cpu.Time()
	if err != nil {
		return 0, err
	}
	start := time.Now()
	time.Sleep(pause)
	after, err := cpu.Time()
	return 100 * (after - before).Seconds() / time.Since(start).Seconds(), err
}

func idleCPU(e *env) (table, error) {
	args := childArgs{N: sized[int64](e, 1_000_000, 1000), Pause: sized(e, time.Second, 20*time.Millisecond)}
	return table{
		about:      fmt.Sprintf("A process's CPU time while its spout blocks for %v, from the arrival of the last of %d tuples.", args.Pause, args.N),
		unit:       "% of a core",
		contenders: []contender{idleChild.contender(byTopoc, atMost(1), args), timedIdleChild.contender("topoc, with event time", atMost(1), args)},
	}, nil
}
