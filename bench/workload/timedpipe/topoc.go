// Package timedpipe is the pipe with a time in each tuple, once with timed streams
// and once without. Every tuple moves the watermark.
package timedpipe

//go:generate go tool topoc generate

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Timed sends n tuples through timed streams.
func Timed(n int64) (tally.Sum, error) {
	a := &app{numbers: tally.Range{End: n}, sum: new(tally.Sum)}
	err := NewTimed(a).Run(context.Background())
	return *a.sum, err
}

// Untimed sends the same tuples through ordinary streams.
func Untimed(n int64) (tally.Sum, error) {
	a := &app{numbers: tally.Range{End: n}, sum: new(tally.Sum)}
	err := NewUntimed(a).Run(context.Background())
	return *a.sum, err
}

type app struct {
	numbers tally.Range
	sum     *tally.Sum
}

func (a *app) NewTimedSource(t *TimedSourceTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		from, to := a.numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		for i := from; i < to; i++ {
			t.Out.Event.Emit(Event{Number: i, At: time.Unix(i, 0)})
		}
		return nil
	}), nil
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		from, to := a.numbers.Take()
		if from == to {
			return topo.ErrDone
		}
		for i := from; i < to; i++ {
			t.Out.Record.Emit(Record{Number: i, At: time.Unix(i, 0)})
		}
		return nil
	}), nil
}

func (*app) NewTimedIdentity(t *TimedIdentityTask) (TimedIdentityBolt, error) {
	return TimedIdentityFunc(func(_ context.Context, e Event) error {
		t.Out.Event.Emit(e)
		return nil
	}), nil
}

func (*app) NewIdentity(t *IdentityTask) (IdentityBolt, error) {
	return IdentityFunc(func(_ context.Context, r Record) error {
		t.Out.Record.Emit(r)
		return nil
	}), nil
}

func (a *app) NewTimedSink(*TimedSinkTask) (TimedSinkBolt, error) {
	return TimedSinkFunc(func(_ context.Context, e Event) error {
		a.sum.Add(e.Number, 1)
		return nil
	}), nil
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, r Record) error {
		a.sum.Add(r.Number, 1)
		return nil
	}), nil
}
