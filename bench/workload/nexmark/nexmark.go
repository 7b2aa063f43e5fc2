// Package nexmark has five queries of the Nexmark benchmark, as topologies and as
// plain loops. README.md defines their events and results.
package nexmark

//go:generate go tool topoc generate

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A Query has two ways to compute one result from so many events.
type Query struct {
	Name  string
	About string
	// Grows says that its state grows with the input.
	Grows bool
	Loop  func(events int64) Result

	topology func(*job) *topo.Topology
}

// The queries.
var (
	Q3 = Query{
		Name: "q3", About: "auctions of one category, joined to their sellers from three states", Grows: true,
		Loop: loopQ3, topology: func(j *job) *topo.Topology { return NewQ3(j) },
	}
	Q5 = Query{
		Name: "q5", About: "the auctions with the most bids in 10 s, every 2 s",
		Loop: loopQ5, topology: func(j *job) *topo.Topology { return NewQ5(j) },
	}
	Q7 = Query{
		Name: "q7", About: "the highest bids of each 10 s",
		Loop: loopQ7, topology: func(j *job) *topo.Topology { return NewQ7(j) },
	}
	Q8 = Query{
		Name: "q8", About: "people who joined and opened an auction in the same 10 s",
		Loop: loopQ8, topology: func(j *job) *topo.Topology { return NewQ8(j) },
	}
	Q11 = Query{
		Name: "q11", About: "the number of bids in each session of a bidder",
		Loop: loopQ11, topology: func(j *job) *topo.Topology { return NewQ11(j) },
	}

	// Q7Filtered is Q7 with the filter of Flink's DataStream job, which leaves the window almost nothing to do.
	Q7Filtered = Query{
		Name: "q7-filtered", About: Q7.About,
		Loop: loopQ7, topology: func(j *job) *topo.Topology { return NewQ7(&filteredQ7{j}) },
	}

	// Queries are the five that count.
	Queries = []Query{Q3, Q5, Q7, Q8, Q11}
)

// Topoc runs the query's topology. It also returns how many checkpoints were taken before the input ended.
func (q Query) Topoc(events int64, opts ...topo.Option) (result Result, checkpoints int64, err error) {
	j := &job{events: events}
	err = q.topology(j).Run(context.Background(), opts...)
	return j.result, j.checkpoints.Load(), err
}

// A job is one run, and has the constructors of all the topologies.
type job struct {
	events      int64
	checkpoints atomic.Int64

	mu     sync.Mutex
	result Result
}

// source returns a spout that has emit generate the task's share of the rounds, one at a time.
func (j *job) source(t *topo.Task, done *topo.Value[int64], emit func(from, to int64)) topo.Spout {
	const roundsPerCall = 20
	index, tasks := int64(t.Index()), int64(len(t.Tasks(t.Component())))
	var checkpoints atomic.Int64
	t.OnCheckpoint(func(context.Context, uint64) error {
		checkpoints.Add(1)
		return nil
	})
	return topo.SpoutFunc(func(context.Context) error {
		rounds := done.Get()
		from := (rounds*tasks + index) * roundLength
		if from >= j.events {
			j.checkpoints.Store(checkpoints.Load())
			return topo.ErrDone
		}
		for range roundsPerCall {
			emit(from, min(from+roundLength, j.events))
			from += tasks * roundLength
		}
		done.Set(rounds + roundsPerCall)
		return nil
	})
}

// sink returns a function that adds a row to a task's total, which joins the job's result at the end.
func (j *job) sink(t *topo.Task, total *topo.Value[Result]) func(row) {
	t.OnDrain(func(context.Context) error {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.result.Rows += total.Get().Rows
		j.result.Checksum += total.Get().Checksum
		return nil
	})
	return func(hash row) {
		sum := total.Get()
		sum.add(hash)
		total.Set(sum)
	}
}
