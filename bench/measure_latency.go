package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/hop"
)

func hopLatency(e *env) (table, error) {
	const gap = 2 * time.Millisecond
	samples := sized(e, 400, 10)
	p99 := func(name string, burst int64) contender {
		return contender{name: name, reach: atMost(2), run: func() (float64, error) {
			delays, err := hop.Topoc(samples, burst, func() { time.Sleep(gap) })
			if err != nil {
				return 0, err
			}
			slices.Sort(delays)
			return milliseconds(delays[(samples*99+99)/100-1]), nil
		}}
	}
	return table{
		about: fmt.Sprintf("The 99th percentile of %d times from Emit to the handler. "+
			"The sender blocks until the tuple has arrived, and for %v more.", samples, gap),
		unit:       "ms",
		contenders: []contender{p99("quiet link", 1), p99("last of a burst of 1,000", 1000)},
	}, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
