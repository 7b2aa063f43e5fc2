package main

import (
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

// The contenders that several measures share.
const (
	byLoop        = "single loop"
	byChannels    = "channels"
	byBatches     = "hand-written batches"
	byTopoc       = "topoc"
	bySerializing = "topoc, SerializeAll"
	byFlink       = "Flink"
	byStorm       = "Storm"
	byJet         = "Jet"
)

// The goals that are the same for every workload.
var (
	overStorm = ratio{byTopoc, byStorm, atLeast(10).thenAimFor(20)}
	overJet   = ratio{byTopoc, byJet, atLeast(1.5).thenAimFor(3)}
)

const flinkSerializes = " Flink serializes between tasks. Storm and Jet in one process do not, and topoc does so only with SerializeAll."

// A job does n units of work, checks the result, and returns how long the work took.
type job func(n int64) (time.Duration, error)

// speed makes a contender whose figure is millions of items a second. Speeds
// differ a hundredfold, so the warm-up finds each contender its own size.
func (e *env) speed(name string, itemsPerUnit int64, do job) contender {
	return e.speedFor(sized(e, 600*time.Millisecond, 10*time.Millisecond), name, itemsPerUnit, do)
}

// speedFor is speed with runs that last about as long as target.
func (e *env) speedFor(target time.Duration, name string, itemsPerUnit int64, do job) contender {
	n := max(1, sized[int64](e, 1_000_000, 1000)/itemsPerUnit)
	return contender{
		name:     name,
		profiled: name == byTopoc || name == bySerializing,
		warmUp: func() error {
			for {
				took, err := do(n)
				if err != nil {
					return err
				}
				n = max(1, int64(float64(n)*min(20, target.Seconds()/took.Seconds())))
				if took > target/4 {
					return nil
				}
			}
		},
		run: func() (float64, error) {
			took, err := do(n)
			figure := millionsPerSecond(n*itemsPerUnit, took)
			if took < target*2/3 { // it has warmed up further
				n += n / 2
			}
			return figure, err
		},
	}
}

// fixedSpeed is speed for work whose rate depends on its size, so that every run has n items.
func fixedSpeed(name string, n int64, do job) contender {
	return contender{
		name:     name,
		profiled: name != byLoop,
		warmUp: func() error {
			_, err := do(n)
			return err
		},
		run: func() (float64, error) {
			took, err := do(n)
			return millionsPerSecond(n, took), err
		},
	}
}

func millionsPerSecond(items int64, took time.Duration) float64 {
	return float64(items) / 1e6 / took.Seconds()
}

// timed makes a job of work whose check takes no time to speak of.
func timed(work func(n int64) error) job {
	return func(n int64) (time.Duration, error) {
		start := time.Now()
		err := work(n)
		return time.Since(start), err
	}
}

// summing makes a job of a workload that sends the numbers below n.
func summing(work func(n int64) (tally.Sum, error)) job {
	return timed(func(n int64) error {
		sum, err := work(n)
		if err != nil {
			return err
		}
		return sum.Check(n)
	})
}
