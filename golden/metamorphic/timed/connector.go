package timed

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A source lists a spout's splits once. A position is the number of a record.
type source struct{ *task }

// Connector makes a task of a spout over a [connect.Source].
func (f *Factory) Connector(inner *topo.Task, parts Parts) (topo.Spout, error) {
	return connect.NewSpout(inner, source{f.newTask(inner, parts)}, connect.SourceConfig{Name: "records", MaxOpen: f.MaxOpen})
}

func (s source) gate(id string) *gate {
	return s.run.script.gates[s.plan.Splits[slices.IndexFunc(s.plan.Splits, func(split *plan.Split) bool { return split.ID == id })]]
}

func (s source) List(_ context.Context, state connect.State[int]) (listing connect.Listing[int], _ error) {
	for _, known := range state.Known {
		s.gate(known.ID).start(known.Position)
	}
	for _, split := range s.plan.Splits {
		listing.Splits = append(listing.Splits, connect.Split[int]{ID: split.ID})
	}
	return listing, nil
}

func (s source) Open(_ context.Context, split connect.Split[int]) (connect.Reader[int], error) {
	r := &reader{task: s.task, staller: s.newStaller(split.ID), gate: s.gate(split.ID), next: split.Position}
	if again := r.gate.opened.Add(1) - 1; again > 0 {
		r.Dice, r.delay = r.Dice+plan.Dice(again), 0 // or it would fail in the same place each time
	}
	if s.run.SpoutsBlock {
		return waiter{r}, nil
	}
	return r, nil
}

type reader struct {
	*task
	*staller
	gate          *gate
	next, fetched int
	wake          <-chan struct{} // ends the wait after ErrCaughtUp
}

func (r *reader) Fetch(context.Context) error {
	r.stall()
	limit, wake := r.run.script.allowance(r.gate)
	switch {
	case r.next >= limit:
		r.wake = wake
		return connect.ErrCaughtUp
	case r.strikes(10):
		return connect.Transient(errors.New("planned outage"))
	case r.strikes(1):
		// The records are slow to arrive. Without `idle`, that must change nothing.
		arrived := make(chan struct{})
		close(arrived)
		r.wake = arrived
		return connect.ErrCaughtUp
	case r.next == len(r.gate.Records):
		return io.EOF
	}
	r.fetched = min(r.next+plan.Pick(&r.Dice, 1, 3, 10, 1+len(r.gate.Records)/8), limit, len(r.gate.Records))
	return nil
}

func (r *reader) Emit() (more bool, err error) {
	if r.run.script.crashesIn(r.gate) {
		err = workload.ErrCrash
	}
	r.emit(r.plan.Read(r.gate.Records[r.next]))
	r.next++
	r.gate.position.Store(int64(r.next))
	return r.next < r.fetched, err
}

func (r *reader) Position() int { return r.next }
func (r *reader) Close() error  { return nil }

var _ connect.Waiter = waiter{}

// A waiter is a reader that is woken, and not polled.
type waiter struct{ *reader }

func (w waiter) Wait(ctx context.Context) { _ = wait(ctx, w.wake) }
