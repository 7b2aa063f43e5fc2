package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/nexmark"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func nexmarkCheckpoints(e *env) (table, error) {
	t := table{
		about: fmt.Sprintf("Each query with a checkpoint to disk every %v, and with none, on the same events. "+
			"A run spans at least three, and its time includes the final one.", e.checkpointInterval()),
		unit: "M events/s",
		slow: true,
	}
	for _, q := range nexmark.Queries {
		with, without := e.checkpointPair(q)
		t.contenders = append(t.contenders, with, without)
		t.ratios = append(t.ratios, ratio{with.name, without.name, atLeast(0.8)})
	}
	return t, nil
}

// checkpointPair makes two contenders that must agree. Their runs are too long to repeat with
// the loop. The one with checkpoints takes its turn first, since it may need more events for both.
func (e *env) checkpointPair(q nexmark.Query) (with, without contender) {
	var (
		events, results = sized[int64](e, 20_000_000, 20_000), agreed{}
		least           = sized[int64](e, 3, 0)
		checkpoints     int64
	)
	plain := results.job(byItsTopology(q))
	saving := results.job(func(n int64) (result nexmark.Result, took time.Duration, err error) {
		dir, err := os.MkdirTemp(e.scratch, "checkpoints-")
		if err != nil {
			return result, 0, err
		}
		start := time.Now()
		result, checkpoints, err = q.Topoc(n, topo.Checkpoints(dir, e.checkpointInterval()))
		return result, time.Since(start), err
	})

	with = contender{name: q.Name + ", checkpoints", profiled: true}
	with.warmUp = func() error {
		results[events] = q.Loop(events)
		took, err := plain(events)
		if err == nil && !e.tiny {
			events = int64(float64(events) * (float64(least) + 0.5) * e.checkpointInterval().Seconds() / took.Seconds())
		}
		return err
	}
	with.run = func() (float64, error) {
		const tries = 4
		for range tries {
			if took, err := saving(events); err != nil || checkpoints >= least {
				return millionsPerSecond(events, took), err
			}
			events += events / 3
		}
		return 0, fmt.Errorf("%d runs in a row spanned fewer than %d checkpoints", tries, least)
	}
	without = contender{name: q.Name, run: func() (float64, error) {
		took, err := plain(events)
		return millionsPerSecond(events, took), err
	}}
	return with, without
}

var nexmarkChild = newChildJob("nexmark", func(args childArgs) (float64, error) {
	i := slices.IndexFunc(nexmark.Queries, func(q nexmark.Query) bool { return q.Name == args.Query })
	if i < 0 {
		return 0, fmt.Errorf("unknown query %q", args.Query)
	}
	return peakAfter(agreed{args.N: args.Want}.job(byItsTopology(nexmark.Queries[i])), args.N)
})

func nexmarkMemory(e *env) (table, error) {
	events := sized[int64](e, 10_000_000, 2000)
	t := table{
		about: fmt.Sprintf("Peak resident memory (VmHWM) of a new process that runs a query on %d events. "+
			"q3 is left out, since it has to remember every seller.", events),
		unit: "MiB",
		slow: true,
	}
	for _, q := range nexmark.Queries {
		if q.Grows {
			continue
		}
		peak := func(name string, n int64) contender {
			return nexmarkChild.contender(name, goal{}, childArgs{N: n, Query: q.Name, Want: q.Loop(n)})
		}
		tenfold := q.Name + ", ten times the events"
		t.contenders = append(t.contenders, peak(q.Name, events), peak(tenfold, 10*events))
		t.ratios = append(t.ratios, ratio{tenfold, q.Name, atMost(1.1).meaning("the same")})
	}
	return t, nil
}
