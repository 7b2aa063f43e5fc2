package timed

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// A script ends a run in the middle of the input, however fast the machine is.
//
// Each run has its share of each split. Once all splits have reached their arm, the
// next checkpoint is the armed one. They go no further than hold until it has begun,
// and then no further than limit. So tuples lie on both sides of its barrier. The run
// ends when it is complete.
type script struct {
	gates map[*plan.Split]*gate
	// lead is the longest split, of which each run reads some.
	lead   *gate
	ending workload.Ending
	stop   func()

	armed         atomic.Uint64 // the checkpoint's id, once it is known
	released, due signal
}

// A gate is a split in one run. Its end counts as one more record.
type gate struct {
	*plan.Split
	arm, hold, limit int
	first            int
	position         atomic.Int64
	opened           atomic.Uint64 // counts its readers
}

type signal struct {
	once sync.Once
	done chan struct{}
}

func (s *signal) give() { s.once.Do(func() { close(s.done) }) }

func (s *signal) isGiven() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func newScript(j *job, number int, stop func()) *script {
	runs := j.Config.Runs
	s := &script{gates: map[*plan.Split]*gate{}, ending: runs[number].Ending, stop: stop}
	s.released.done, s.due.done = make(chan struct{}), make(chan struct{})
	var gates []*gate
	for _, c := range j.plan.Components {
		for _, split := range c.Splits {
			s.gates[split] = &gate{Split: split}
			gates = append(gates, s.gates[split])
		}
	}
	s.lead = slices.MaxFunc(gates, func(a, b *gate) int { return len(a.Records) - len(b.Records) })

	shares := 1 + slices.IndexFunc(runs, func(r workload.Run) bool { return r.Ending.ReadsAll() })
	dice := new(plan.Dice(runs[0].Stalls)) // a split keeps its pace from run to run
	for _, g := range gates {
		share, end := len(g.Records)/shares, len(g.Records)+1
		pace := plan.Pick(dice, share, share, share, share, share, share, share/2, 2*share, end)
		asleep := dice.OneIn(20) && number == 0
		switch {
		case s.ending.ReadsAll():
			g.hold, g.limit = end, end
		case g == s.lead:
			g.allow(number, share)
		case asleep:
		case runs[number].Sprinter || share == 0:
			g.arm, g.hold, g.limit = len(g.Records), end, end
		default:
			g.allow(number, pace)
		}
	}
	return s
}

func (g *gate) allow(run, share int) {
	first := run * share
	g.arm, g.hold, g.limit = min(first+share/4, len(g.Records)), first+share/2, first+share
}

// start notes where a split stands in the restored checkpoint.
func (g *gate) start(position int) {
	g.first = position
	g.position.Store(int64(position))
}

// allowance returns the record at which a split is to wait, and what ends the wait.
func (s *script) allowance(g *gate) (limit int, wake <-chan struct{}) {
	switch {
	case !s.released.isGiven():
		return g.hold, s.released.done
	case g == s.lead && s.ending == workload.FailInNext:
		if s.due.isGiven() {
			return len(g.Records), nil
		}
		return g.limit, s.due.done
	}
	return g.limit, nil
}

// crashesIn reports whether the run is to fail after the split's next record, which no checkpoint can then hold.
func (s *script) crashesIn(g *gate) bool {
	return g == s.lead && s.ending == workload.FailInNext && s.due.isGiven()
}

// onCheckpoint is called by every task, from any goroutine.
func (s *script) onCheckpoint(id uint64) {
	if s.covers(id) {
		s.released.give()
		return
	}
	for _, g := range s.gates {
		if g.position.Load() < int64(g.arm) {
			return
		}
	}
	s.armed.CompareAndSwap(0, id+1) // some barriers of this one may have left before an arm
}

func (s *script) onCommit(id uint64) {
	if s.covers(id) {
		s.due.give()
		if s.ending == workload.Stop {
			s.stop()
		}
	}
}

// covers reports whether a checkpoint is the armed one, or a later one.
func (s *script) covers(id uint64) bool {
	armed := s.armed.Load()
	return armed != 0 && id >= armed
}
