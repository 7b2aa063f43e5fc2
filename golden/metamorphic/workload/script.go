package workload

import (
	"slices"
	"sync/atomic"
)

// A script ends a run in the middle of the input, however fast the machine is.
//
// Each run has its share of the records. A spout task goes no further than hold
// until a barrier has left it at or after arm, and then no further than limit.
// So tuples lie on both sides of that barrier. The run ends once the lead, which
// is the first task of the first spout, knows that its checkpoint is complete.
type script struct {
	arm, hold, limit uint64
	stop             func()

	// armed is the id of the checkpoint that the lead waits for, once it has begun.
	armed atomic.Uint64
	// due is closed when that checkpoint is complete.
	due chan struct{}
}

func (s *script) start(j *job, number int, stop func()) {
	runs := j.Config.Runs
	share := j.records / uint64(1+slices.IndexFunc(runs, func(r Run) bool { return r.Ending.ReadsAll() }))
	first := uint64(number) * share
	s.arm, s.hold, s.limit = first+share/4, first+share/2, first+share
	s.stop, s.due = stop, make(chan struct{})
	if runs[number].Ending.ReadsAll() {
		s.hold, s.limit = j.records, j.records
	}
}

// covers reports whether a checkpoint is the armed one, or a later one.
func (s *script) covers(id uint64) bool {
	armed := s.armed.Load()
	return armed != 0 && id >= armed
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
