// Package hop sends bursts over one link, from a spout that blocks after each.
package hop

//go:generate go tool topoc generate

import (
	"context"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/bench/workload/tally"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// patience ends a run in which a tuple never leaves its sender.
const patience = time.Minute

// Topoc returns how long the last tuple of each burst took to reach its handler.
// The spout blocks in Next until that tuple has arrived, so that no later emit
// can push it along, and then for as long as rest takes.
func Topoc(bursts int, length int64, rest func()) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	a := &app{bursts: bursts, length: length, rest: rest, epoch: time.Now(), arrived: make(chan time.Duration, 1)}
	if err := NewHop(a).Run(ctx); err != nil {
		return nil, err
	}
	if len(a.delays) != bursts {
		return nil, fmt.Errorf("%d of %d bursts arrived within %v", len(a.delays), bursts, patience)
	}
	return a.delays, a.sum.Check(int64(bursts) * length)
}

type app struct {
	bursts  int
	length  int64
	rest    func()
	epoch   time.Time
	arrived chan time.Duration
	delays  []time.Duration
	sum     tally.Sum
}

func (a *app) NewSource(t *SourceTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(ctx context.Context) error {
		if len(a.delays) == a.bursts {
			return topo.ErrDone
		}
		first := int64(len(a.delays)) * a.length
		last := first + a.length - 1
		for i := first; i < last; i++ {
			t.Out.Probe.Emit(Probe{Number: i, Sent: -1})
		}
		t.Out.Probe.Emit(Probe{Number: last, Sent: time.Since(a.epoch)})
		select {
		case delay := <-a.arrived:
			a.delays = append(a.delays, delay)
			a.rest()
		case <-ctx.Done():
		}
		return nil
	}), nil
}

func (a *app) NewSink(*SinkTask) (SinkBolt, error) {
	return SinkFunc(func(_ context.Context, p Probe) error {
		if p.Sent >= 0 {
			a.arrived <- time.Since(a.epoch) - p.Sent
		}
		a.sum.Add(p.Number, 1)
		return nil
	}), nil
}
