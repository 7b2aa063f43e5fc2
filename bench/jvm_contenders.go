package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/nexmark"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/bench/workload/wordcount"
)

// jvmSpeed is speed for one of the jobs in a peer's Bench.java, which gets args.
func (e *env) jvmSpeed(p peer, jobName string, itemsPerUnit int64, check func(rows jvmRows, n int64) error, args ...string) contender {
	var j *jvm
	// A run lasts a second, since these jobs take longer to wind down.
	c := e.speedFor(time.Second, string(p), itemsPerUnit, func(n int64) (time.Duration, error) {
		took, rows, err := j.run(jobName, n)
		if err != nil {
			return 0, err
		}
		return took, check(rows, n)
	})
	findSize := c.warmUp
	c.warmUp = func() (err error) {
		j, err = e.startJVM(p, "Bench", args...)
		const warmUps = 5 // the JIT compiler shares the cores with the job
		for i := 0; i < warmUps && err == nil; i++ {
			err = findSize()
		}
		return err
	}
	return c
}

// jvmCounting is jvmSpeed for the word count.
func (e *env) jvmCounting(p peer, t text) contender {
	return e.jvmSpeed(p, "wordcount", t.reference.Words, t.checkJVM, t.path)
}

func (t text) checkJVM(rows jvmRows, repeats int64) error {
	return t.reference.Check([]wordcount.Counts{rows}, repeats)
}

// jvmSumming is jvmSpeed for a job that sends the numbers below n.
func (e *env) jvmSumming(p peer, jobName string) contender {
	return e.jvmSpeed(p, jobName, 1, func(rows jvmRows, n int64) error {
		numbers, weights := rows["numbers"], rows["weights"]
		if numbers == nil || weights == nil {
			return fmt.Errorf("the job %s gave no sum", jobName)
		}
		sum := tally.Sum{Numbers: *numbers, Weights: *weights}
		return sum.Check(n)
	})
}

// jvmQuery makes a contender of a job in a peer's Nexmark.java.
func (e *env) jvmQuery(p peer, name, jobName string, q nexmark.Query, events int64) contender {
	var j *jvm
	want := sync.OnceValue(func() nexmark.Result { return q.Loop(events) })
	return contender{
		name: name,
		warmUp: func() (err error) {
			j, err = e.startJVM(p, "Nexmark")
			const warmUps = 3
			for i := 0; i < warmUps && err == nil; i++ {
				_, _, err = j.run(jobName, events/2)
			}
			return err
		},
		run: func() (float64, error) {
			took, answer, err := j.run(jobName, events)
			if err != nil {
				return 0, err
			}
			rows, checksum := answer["rows"], answer["checksum"]
			if rows == nil || checksum == nil {
				return 0, fmt.Errorf("the job %s gave no checksum", jobName)
			}
			return millionsPerSecond(events, took), nexmark.Result{Rows: *rows, Checksum: uint64(*checksum)}.Check(want())
		},
	}
}
