package workload

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A spout task reads every nth record. Its checksum is the number of its next one.
type spout struct {
	*task
	script   *script
	lead     bool
	sprinter bool

	// The hooks may run beside Next.
	next     atomic.Uint64
	released chan struct{} // closed when the task may pass the script's hold
}

// Spout makes a task of a spout.
func (f *Factory) Spout(inner *topo.Task, parts ...Part) topo.Spout {
	s := &spout{task: f.newTask(inner, parts), script: &f.script, released: make(chan struct{})}
	first := slices.IndexFunc(f.model.Components, func(c *dsl.Component) bool { return c.Spout })
	s.lead = s.model == f.model.Components[first] && s.Index() == 0
	s.sprinter = f.Sprinter && !s.lead && s.Index() == s.peers-1
	next := max(s.state.checksum.Get(), uint64(s.Index()))
	s.next.Store(next)
	if s.lead {
		f.record(func(t *Trace) { t.From, t.To = next, next })
	}
	s.OnCheckpoint(s.onCheckpoint)
	s.OnCommit(s.onCommit)
	return s
}

func (s *spout) Next(ctx context.Context) error {
	next := s.next.Load()
	if s.lead && s.run.Ending == FailInNext && isClosed(s.script.due) {
		s.read(next, next+1) // which no checkpoint can hold
		return ErrCrash
	}
	limit, wake := s.gate()
	switch {
	case next >= s.run.records:
		return topo.ErrDone
	case next < limit:
		step := 1 + mix(next, s.salt)%4
		s.read(next, min(next+step*uint64(s.peers), limit))
		return nil
	case !s.run.SpoutsBlock:
		return topo.ErrIdle
	}
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// gate returns the record at which to wait, and what ends the wait.
func (s *spout) gate() (limit uint64, wake <-chan struct{}) {
	switch {
	case s.sprinter:
		return s.run.records, nil
	case !isClosed(s.released):
		return s.script.hold, s.released
	case s.lead && s.run.Ending == FailInNext:
		return s.script.limit, s.script.due
	}
	return s.script.limit, nil
}

func (s *spout) read(next, limit uint64) {
	for ; next < limit; next += uint64(s.peers) {
		s.emit(mix(s.salt, next))
	}
	s.setValues(next)
	s.next.Store(next)
	if s.lead {
		s.run.record(func(t *Trace) { t.To = next })
	}
}

func (s *spout) onCheckpoint(_ context.Context, id uint64) error {
	if s.next.Load() >= s.script.arm && !isClosed(s.released) {
		if s.lead {
			s.script.armed.Store(id)
		}
		close(s.released)
	}
	return nil
}

func (s *spout) onCommit(_ context.Context, id uint64) error {
	if s.lead && s.script.covers(id) && !isClosed(s.script.due) {
		close(s.script.due)
		if s.run.Ending == Stop {
			s.script.stop()
		}
	}
	return nil
}
