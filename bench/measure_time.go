package main

import (
	"errors"
	"fmt"

	"github.com/topoc-dev/topoc/bench/workload/backfill"
	"github.com/topoc-dev/topoc/bench/workload/deadline"
	"github.com/topoc-dev/topoc/bench/workload/disorder"
	"github.com/topoc-dev/topoc/bench/workload/timedpipe"
)

func timedPipeSpeed(e *env) (table, error) {
	const untimed = "topoc, not timed"
	return table{
		about: "The pipe with a number and a time in each tuple, with its streams timed and not. Every tuple moves the watermark.",
		unit:  "M tuples/s",
		contenders: []contender{
			e.speed(byTopoc, 1, summing(timedpipe.Timed)),
			e.speed(untimed, 1, summing(timedpipe.Untimed)),
		},
		ratios: []ratio{{byTopoc, untimed, atLeast(0.85)}},
	}, nil
}

func orderedSpeed(e *env) (table, error) {
	const unordered = "topoc, not ordered"
	return table{
		about: fmt.Sprintf("source -fields-> a keyed bolt x2 with %d keys, with 10,000 tuples for each second of event time "+
			"and a second of disorder, through an ordered input and not.", disorder.Sensors),
		unit: "M tuples/s",
		contenders: []contender{
			e.speed(byTopoc, 1, summing(disorder.Ordered)),
			e.speed(unordered, 1, summing(disorder.Unordered)),
		},
		ratios: []ratio{{byTopoc, unordered, atLeast(0.5)}},
	}, nil
}

func timerLatency(e *env) (table, error) {
	samples := sized(e, 400, 10)
	return table{
		about: fmt.Sprintf("The 99th percentile of %d times from the Emit that moves the watermark to the timer that it fires, in either of two tasks. "+
			"The sender blocks until then, and for %v more.", samples, latencyGap),
		unit: "ms",
		contenders: []contender{
			p99("quiet links", atMost(5), samples, 1, deadline.Delays),
			p99("last of a burst of 1,000", atMost(5), samples, 1000, deadline.Delays),
		},
	}, nil
}

var backfillChild = newChildJob("backfill", func(args childArgs) (float64, error) {
	return peakAfter(summing(backfill.Topoc), args.N)
})

func backfillMemory(e *env) (table, error) {
	const tenfold = "topoc, ten times the input"
	trades := sized[int64](e, 1_000_000, 1000)
	return table{
		about: fmt.Sprintf("Peak resident memory (VmHWM) of a new process that joins %d trades to four times as many prices, as of their time.", trades),
		unit:  "MiB",
		slow:  true,
		contenders: []contender{
			backfillChild.contender(byTopoc, goal{}, childArgs{N: trades}),
			backfillChild.contender(tenfold, goal{}, childArgs{N: 10 * trades}),
		},
		ratios: []ratio{{tenfold, byTopoc, atMost(1.5)}},
	}, nil
}

var timersChild = newChildJob("timers", func(args childArgs) (float64, error) {
	took, err := summing(deadline.SetAndFire)(args.N)
	return float64(took) / float64(args.N), err
})

func timerCost(e *env) (table, error) {
	keys := sized[int64](e, 1_000_000, 1000)
	few, many := fmt.Sprint(keys, " keys"), fmt.Sprint(10*keys, " keys")
	return table{
		about: "One task of a new process sets a timer for each key, at random times within an hour, and then fires them all. " +
			"The cost includes the tuple that sets it.",
		unit: "ns a timer",
		slow: true,
		contenders: []contender{
			timersChild.contender(few, goal{}, childArgs{N: keys}),
			timersChild.contender(many, goal{}, childArgs{N: 10 * keys}),
		},
		ratios: []ratio{{many, few, atMost(2)}},
	}, nil
}

var timedIdleChild = newChildJob("timed-idle", func(args childArgs) (percent float64, err error) {
	_, runErr := deadline.Delays(1, args.N, func() { percent, err = cpuPercentOver(args.Pause) })
	return percent, errors.Join(runErr, err)
})
