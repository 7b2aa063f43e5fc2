package main

import (
	"time"

	"github.com/topoc-dev/topoc/bench/workload/wordcount"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func wordcountSpeed(e *env) (table, error) {
	t, err := e.loadText()
	if err != nil {
		return table{}, err
	}
	counting := func(name string, count func(repeats int64) ([]wordcount.Counts, error)) contender {
		return e.speed(name, t.reference.Words, func(repeats int64) (time.Duration, error) {
			start := time.Now()
			counts, err := count(repeats)
			took := time.Since(start)
			if err != nil {
				return 0, err
			}
			return took, t.reference.Check(counts, repeats)
		})
	}
	return table{
		about: "source -shuffle-> split x2 -fields-> count x2, over " + t.name + ", repeated." + flinkSerializes,
		unit:  "M words/s",
		contenders: []contender{
			counting(byLoop, func(n int64) ([]wordcount.Counts, error) { return wordcount.Loop(t.lines, n), nil }),
			counting(byChannels, func(n int64) ([]wordcount.Counts, error) { return wordcount.Channels(t.lines, n), nil }),
			counting(byBatches, func(n int64) ([]wordcount.Counts, error) { return wordcount.Batches(t.lines, n), nil }),
			counting(byTopoc, func(n int64) ([]wordcount.Counts, error) { return wordcount.Topoc(t.lines, n) }),
			counting(bySerializing, func(n int64) ([]wordcount.Counts, error) { return wordcount.Topoc(t.lines, n, topo.SerializeAll()) }),
			e.jvmCounting(flink, t),
			e.jvmCounting(storm, t),
			e.jvmCounting(jet, t),
		},
		ratios: []ratio{
			{byTopoc, byLoop, atLeast(1.4).thenAimFor(1.8)},
			{byTopoc, byChannels, atLeast(4).thenAimFor(5)},
			{over: byTopoc, under: byBatches},
			{byTopoc, byFlink, atLeast(3)},
			{over: bySerializing, under: byFlink},
			overStorm,
			overJet,
		},
	}, nil
}
