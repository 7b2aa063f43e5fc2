package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/hop"
)

// latencyGap lets the receiver fall asleep between two samples.
const latencyGap = 2 * time.Millisecond

func hopLatency(e *env) (table, error) {
	samples := sized(e, 400, 10)
	return table{
		about: fmt.Sprintf("The 99th percentile of %d times from Emit to the handler. "+
			"The sender blocks until the tuple has arrived, and for %v more.", samples, latencyGap),
		unit: "ms",
		contenders: []contender{
			p99("quiet link", atMost(2), samples, 1, hop.Topoc),
			p99("last of a burst of 1,000", atMost(2), samples, 1000, hop.Topoc),
		},
	}, nil
}

// p99 makes a contender of a workload that returns a delay for each burst of tuples.
func p99(name string, reach goal, samples int, burst int64, work func(bursts int, length int64, rest func()) ([]time.Duration, error)) contender {
	return contender{name: name, reach: reach, run: func() (float64, error) {
		delays, err := work(samples, burst, func() { time.Sleep(latencyGap) })
		if err != nil {
			return 0, err
		}
		slices.Sort(delays)
		return milliseconds(delays[(samples*99+99)/100-1]), nil
	}}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
