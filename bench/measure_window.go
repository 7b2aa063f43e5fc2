package main

import (
	"fmt"

	"github.com/topoc-dev/topoc/bench/workload/sliding"
)

const slidingAbout = "source x2 -fields-> a sliding window x2 with a count, a sum and a maximum, and 10,000 tuples for each slice. " +
	"The clock stops when the last of %d tuples has been taken in. "

// slidingTuples fill the longest window three times.
func (e *env) slidingTuples() int64 { return sized[int64](e, 30_000_000, 20_000) }

func slicesSpeed(e *env) (table, error) {
	n := e.slidingTuples()
	t := table{about: fmt.Sprintf(slidingAbout, n) + "The keys are even, so each gives a result for each slice.", unit: "M tuples/s"}
	for _, count := range sized(e, []int32{100, 1000}, []int32{10}) {
		keys := sliding.DrawKeys(count, 0)
		short, long := fmt.Sprintf("5 slices, %d keys", count), fmt.Sprintf("1000 slices, %d keys", count)
		t.contenders = append(t.contenders, fixedSpeed(short, n, keys.Short), fixedSpeed(long, n, keys.Long))
		t.ratios = append(t.ratios, ratio{long, short, atLeast(0.8)})
	}
	return t, nil
}

func hotKeySpeed(e *env) (table, error) {
	const even, hot = "even keys", "one key with 90%"
	n := e.slidingTuples()
	return table{
		about: fmt.Sprintf(slidingAbout, n) + "The window has 5 slices and 1,000 keys.",
		unit:  "M tuples/s",
		contenders: []contender{
			fixedSpeed(even, n, sliding.DrawKeys(1000, 0).Short),
			fixedSpeed(hot, n, sliding.DrawKeys(1000, 0.9).Short),
		},
		ratios: []ratio{{hot, even, atLeast(0.8)}},
	}, nil
}
