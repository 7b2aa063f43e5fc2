package timed

import (
	"runtime"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// A staller makes one goroutine fall behind the others now and then.
type staller struct {
	plan.Dice
	// rarity is the number of calls for one pause, or 0 for none. It grows with the
	// input, so that a run's pauses add up to about the same.
	rarity int
	// delay is the first pause. In a long input, others get far enough ahead to wait.
	delay time.Duration
}

// newStaller returns one for a task or a split. A few are much slower than the rest.
func (t *task) newStaller(name string) *staller {
	s := &staller{Dice: plan.Dice(plan.Mix(t.run.Stalls, uint64(t.ID()), plan.HashString(name)))}
	if t.run.Stalls != 0 {
		s.rarity = t.run.Config.Tuples / plan.Pick(&s.Dice, 2, 10, 10, 50)
		s.delay = time.Duration(t.run.Config.Tuples) * plan.Pick(&s.Dice, 0, 0, time.Microsecond)
	}
	return s
}

// strikes is true so many times less often than a pause comes.
func (s *staller) strikes(rarer int) bool { return s.rarity > 0 && s.OneIn(s.rarity*rarer) }

func (s *staller) stall() {
	switch {
	case s.delay > 0:
		time.Sleep(s.delay)
		s.delay = 0
	case s.strikes(1):
		time.Sleep(time.Duration(s.Below(2000)) * time.Microsecond)
	case s.rarity > 0 && s.OneIn(1+s.rarity/10):
		runtime.Gosched()
	}
}
