package timed

import (
	"context"

	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A plain spout's task is its one split.
type plain struct {
	*task
	*staller
	gate     *gate
	position *topo.Value[int64]
}

// Plain makes a task of a spout that is written as a Next.
func (f *Factory) Plain(inner *topo.Task, parts Parts, position *topo.Value[int64]) topo.Spout {
	t := f.newTask(inner, parts)
	g := f.script.gates[t.plan.Splits[t.Index()]]
	g.start(int(position.Get()))
	return &plain{t, t.newStaller(g.ID), g, position}
}

func (p *plain) Next(ctx context.Context) error {
	p.stall()
	next := int(p.position.Get())
	limit, wake := p.run.script.allowance(p.gate)
	switch {
	case next < min(limit, len(p.gate.Records)):
		return p.read(next, min(next+1+p.Below(4), limit, len(p.gate.Records)))
	case next < limit:
		return topo.ErrDone
	case !p.run.SpoutsBlock:
		return topo.ErrIdle
	}
	return wait(ctx, wake)
}

func (p *plain) read(next, limit int) error {
	crashes := p.run.script.crashesIn(p.gate)
	for _, record := range p.gate.Records[next:limit] {
		p.emit(p.plan.Read(record))
	}
	p.position.Set(int64(limit))
	p.gate.position.Store(int64(limit))
	if crashes {
		return workload.ErrCrash
	}
	return nil
}

func wait(ctx context.Context, wake <-chan struct{}) error {
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
