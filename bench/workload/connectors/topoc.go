package connectors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/reading"
	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// An Output is a new topic or table, to be written once.
type Output interface {
	// Bare writes the first n orders with the client alone.
	Bare(n int64) error
	// Sink returns a bolt that writes with topoc's sink.
	Sink(t *topo.Task) (reading.SinkBolt, error)
	// Check reads the output back, and fails unless it has the first n orders, once each.
	Check(n int64) error
	// Remove deletes the output.
	Remove() error
}

// Write sends the first n orders to out's sink, and returns how many checkpoints were completed.
func Write(out Output, n int64, opts ...topo.Option) (checkpoints int64, err error) {
	j := &job{sink: out.Sink, source: func(t *reading.SourceTask) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error { return emitRun(t, n) }), nil
	}}
	return j.run(opts)
}

// emitRun emits the next few of n orders.
func emitRun(t *reading.SourceTask, n int64) error {
	left := tally.Range{Next: t.State.Emitted.Get(), End: n}
	from, to := left.Take()
	if from == to {
		return topo.ErrDone
	}
	for i := from; i < to; i++ {
		t.Out.Order.Emit(order(i))
	}
	t.State.Emitted.Set(to)
	return nil
}

// Read adds up a topic with topoc's spout, in a bolt that stalls at the first order.
// It also returns how many checkpoints were completed.
func Read(from *Topic, stall time.Duration, opts ...topo.Option) (total reading.Total, checkpoints int64, err error) {
	add := reading.SinkFunc(func(_ context.Context, o reading.Order) error {
		if total.Orders == 0 {
			time.Sleep(stall)
		}
		total.Add(&o)
		return nil
	})
	j := &job{source: from.spout, sink: func(*topo.Task) (reading.SinkBolt, error) { return add, nil }}
	checkpoints, err = j.run(opts)
	return total, checkpoints, err
}

// A job is one run of the topology.
type job struct {
	source      func(*reading.SourceTask) (topo.Spout, error)
	sink        func(*topo.Task) (reading.SinkBolt, error)
	checkpoints atomic.Int64
}

func (j *job) run(opts []topo.Option) (checkpoints int64, err error) {
	err = reading.NewReading(j).Run(context.Background(), opts...)
	return j.checkpoints.Load(), err
}

func (j *job) NewSource(t *reading.SourceTask) (topo.Spout, error) { return j.source(t) }

func (j *job) NewSink(t *reading.SinkTask) (reading.SinkBolt, error) {
	t.OnCommit(func(context.Context, uint64) error {
		j.checkpoints.Add(1)
		return nil
	})
	return j.sink(t.Task)
}
