package main

import (
	"github.com/topoc-dev/topoc/bench/workload/chain"
	"github.com/topoc-dev/topoc/bench/workload/tally"
)

var chainJob = summing(func(n int64) (tally.Sum, error) { return chain.Topoc(n) })

func chainSpeed(e *env) (table, error) {
	return table{
		about: "source -none-> identity -none-> sink, with 16-byte tuples, on one thread. " +
			"Flink chains the operators and reuses objects, and Jet fuses them, so nobody serializes. The loop makes one call a tuple.",
		unit: "M tuples/s",
		contenders: []contender{
			e.speed(byLoop, 1, loopJob),
			e.speed(byTopoc, 1, chainJob),
			e.jvmSumming(flink, "chain"),
			e.jvmSumming(jet, "chain"),
		},
		ratios: []ratio{{byTopoc, byFlink, atLeast(2).thenAimFor(4)}, overJet},
	}, nil
}
