package pipe

import (
	"sync"

	"github.com/topoc-dev/topoc/bench/workload/tally"
)

// Loop sums n tuples on one goroutine.
func Loop(n int64) tally.Sum {
	var sum tally.Sum
	for i := range n {
		p := identity(Pair{Number: i, Weight: 1})
		sum.Add(p.Number, p.Weight)
	}
	return sum
}

// identity stays a call, or no tuple would be left in the loop.
//
//go:noinline
func identity(p Pair) Pair { return p }

// Channels sends n tuples, with a goroutine and a channel for each task.
func Channels(n int64) tally.Sum {
	const tasks, capacity = 2, 1024
	var (
		toIdentity [tasks]chan Pair
		forwarding sync.WaitGroup
	)
	toSink := make(chan Pair, capacity)
	for i := range tasks {
		toIdentity[i] = make(chan Pair, capacity)
		forwarding.Go(func() {
			for p := range toIdentity[i] {
				toSink <- p
			}
		})
	}
	go func() {
		for i := range n {
			toIdentity[i%tasks] <- Pair{Number: i, Weight: 1}
		}
		for _, c := range toIdentity {
			close(c)
		}
		forwarding.Wait()
		close(toSink)
	}()
	var sum tally.Sum
	for p := range toSink {
		sum.Add(p.Number, p.Weight)
	}
	return sum
}
