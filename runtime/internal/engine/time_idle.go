package engine

import "time"

// Idle splits move at every tick, which is a tenth of `idle` within these bounds.
const (
	shortestTick = 10 * time.Millisecond
	longestTick  = 200 * time.Millisecond
)

// An idleClock measures the time in which a task would have noticed a tuple. Only
// that is idle time.
type idleClock struct {
	read    time.Duration // by the run's clock
	blocked time.Duration // the chain's total then
	// stalled says that the task has just been kept from looking at its splits.
	stalled, skipped bool
}

// tickPeriod returns 0 if no source of the chain has `idle`.
func (set *SplitSet) tickPeriod() (period time.Duration) {
	for _, s := range set.sources {
		if own := min(max(s.Idle/10, shortestTick), longestTick); s.Idle > 0 && (period == 0 || own < period) {
			period = own
		}
	}
	if period > 0 && set.spout.task.UntilCaughtUp() {
		return shortestTick
	}
	return period
}

// follows reports whether the task's watermark may have to move while Next blocks.
func (set *SplitSet) follows() bool { return set != nil && (set.hasConnector || set.tickPeriod() > 0) }

func (set *SplitSet) restartIdleClock() {
	t := set.spout.task
	set.idle.read, set.idle.blocked = t.life.clock.Now(), 0
	for _, member := range t.chain.tasks {
		set.idle.blocked += member.outputs.sender.Blocked.Read(set.idle.read)
	}
}

// passIdleTime counts the time since it was last called, less backpressure. Ticks
// call it, so a long gap means that the task was stuck in a handler, or not running.
func (set *SplitSet) passIdleTime() (passed time.Duration) {
	period := set.tickPeriod()
	if period == 0 || !set.started {
		return 0
	}
	before := set.idle
	set.restartIdleClock()
	gap := set.idle.read - before.read
	set.idle.stalled = set.idle.stalled || gap > 2*period
	if !set.pace.waiting.Load() {
		passed = min(max(gap-(set.idle.blocked-before.blocked), 0), 2*period)
	}
	for _, s := range set.sources {
		s.splits.Pass(passed)
	}
	return passed
}

// onIdle is told that Next has returned ErrIdle, or has gone on without.
func (set *SplitSet) onIdle(is bool) {
	if set != nil && !set.hasConnector {
		set.plain.SetCaughtUp(is)
	}
}

// tick marks idle splits, and moves them after the others. nextBlocks says that
// Next is in a call that has had no effect yet.
func (set *SplitSet) tick(nextBlocks bool) {
	if set == nil || set.stopped {
		return
	}
	atOnce := set.spout.task.UntilCaughtUp()
	patience := time.Duration(0)
	if nextBlocks && !set.hasConnector {
		set.plain.SetCaughtUp(true)
		patience = quietTime // it may only be slow
	}
	set.locked(func() {
		passed := set.passIdleTime()
		for _, s := range set.sources {
			if s.vacant += passed; !s.isVacant() {
				s.vacant = 0
			}
			switch {
			case s.Idle > 0 && atOnce:
				s.splits.MarkIdle(min(s.Idle, patience))
			case s.Idle > 0:
				s.splits.MarkIdle(s.Idle)
			}
		}
	})
	// After a stall an idle split may have tuples waiting, so Next gets a look first.
	if set.idle.skipped = set.idle.stalled && !set.idle.skipped; !set.idle.skipped {
		set.follow()
	}
	set.idle.stalled = false
}

func (set *SplitSet) follow() {
	job := set.keeper().summary()
	set.change(func() {
		for _, s := range set.sources {
			s.follow(job)
		}
		if set.takeRefusal() {
			set.spout.task.Wake()
		}
	})
}

// stop is for a spout whose input was stopped. Its watermarks stay as they are.
func (set *SplitSet) stop() {
	if set == nil {
		return
	}
	caughtUp := set.spout.task.life.caughtUp.Load()
	if caughtUp {
		set.onIdle(true)
	}
	set.locked(func() {
		set.stopped = true
		for _, s := range set.sources {
			if caughtUp && s.Idle > 0 {
				s.splits.MarkIdle(0)
			}
		}
	})
}

// beforeLastCheckpoint gives a run that has caught up all the results that are due,
// however soon it stops. Every worker's last summary has come by then.
func (set *SplitSet) beforeLastCheckpoint() {
	if set != nil && !set.done && set.spout.task.life.caughtUp.Load() {
		set.follow()
	}
}
