package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/topoc-dev/topoc/bench/workload/wordcount"
)

var wordcountChild = newChildJob("wordcount", func(args childArgs) (float64, error) {
	lines, err := readLines(args.TextPath)
	if err != nil {
		return 0, err
	}
	counts, err := wordcount.Topoc(lines, args.N)
	if err != nil {
		return 0, err
	}
	peak, err := peakMemory(os.Getpid()) // before the check adds to it
	return peak, errors.Join(err, wordcount.NewReference(lines).Check(counts, args.N))
})

func wordcountMemory(e *env) (table, error) {
	const repeats, tenfold = 5, "topoc, ten times the input"
	t, err := e.loadText()
	if err != nil {
		return table{}, err
	}
	flinkPeak := func() (float64, error) {
		if _, err := peakMemory(os.Getpid()); err != nil {
			return 0, err
		}
		j, err := e.startJVM(flink, "Bench", t.path)
		if err != nil {
			return 0, err
		}
		defer j.stop()
		_, rows, err := j.run("wordcount", repeats)
		if err != nil {
			return 0, err
		}
		peak, err := peakMemory(j.cmd.Process.Pid)
		return peak, errors.Join(err, t.checkJVM(rows, repeats))
	}
	return table{
		about: fmt.Sprintf("Peak resident memory (VmHWM) of a new process that holds %s and counts its words %d times. "+
			"The JVM's heap is limited to 1 GiB.", t.name, repeats),
		unit: "MiB",
		slow: true,
		contenders: []contender{
			wordcountChild.contender(byTopoc, atMost(40), childArgs{N: repeats, TextPath: t.path}),
			wordcountChild.contender(tenfold, atMost(40), childArgs{N: 10 * repeats, TextPath: t.path}),
			{name: byFlink, run: flinkPeak},
		},
		ratios: []ratio{{tenfold, byTopoc, atMost(1.1).meaning("the same")}, {over: byFlink, under: byTopoc}},
	}, nil
}
