package engine

import (
	"slices"

	"github.com/topoc-dev/topoc/runtime/internal/coordinator"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

// outputs is the sending side of a task. It belongs to the chain's goroutine;
// others only read the counts and the stopwatch.
type outputs struct {
	emitters []anyEmitter // by output
	guards   []*emitGuard // of those
	sender   link.Sender
	links    []*link.SenderState
}

func (o *outputs) init(t *Task) {
	o.sender.ID, o.sender.Clock, o.sender.Aborted = link.SenderID(t.id), t.life.clock, t.life.ctx.Done()
	o.sender.OnConcurrentUse = func() {
		o.refuse(errConcurrentEmit)
		t.Fail(errConcurrentEmit)
	}
	for _, output := range t.stage.Outputs {
		o.emitters = append(o.emitters, output.newEmitter(t))
	}
}

func (o *outputs) emitter(stream string) anyEmitter {
	return o.emitters[slices.IndexFunc(o.emitters, func(e anyEmitter) bool { return e.streamName() == stream })]
}

func (o *outputs) emitted() (total uint64) {
	for _, g := range o.guards {
		total += g.tuples()
	}
	return total
}

func (o *outputs) setParked(parked bool) {
	for _, g := range o.guards {
		g.setParked(parked)
	}
}

func (o *outputs) refuse(reason error) {
	for _, e := range o.emitters {
		e.refuse(reason)
	}
}

func (o *outputs) placeBarrier(b coordinator.Barrier) {
	for _, l := range o.links {
		l.PlaceBarrier(toLink(b))
	}
}
