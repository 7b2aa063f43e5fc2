package coordinator

import "time"

// stopPatience is how many times as long as a periodic checkpoint a stop waits for
// queues to be worked off, unless that is more than a third of the drain timeout.
const stopPatience = 5

// patience says how long barriers wait behind queued tuples, before tasks are told to
// store those instead. A time is zero while nothing waits.
type patience struct {
	withRound, withStop time.Time
	hasRunOut           bool // with the stop
	withSettling        time.Duration
}

// earliest returns the first of the times that is not zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}

func (c *Coordinator) hurryRound() {
	if c.patience.withRound = (time.Time{}); !c.patience.hasRunOut {
		c.config.Broadcast(Command{Kind: CommandHurry, Barrier: c.round.Barrier})
	}
}

func (c *Coordinator) timeStop() {
	if c.config.Store != nil {
		c.patience.withStop = c.config.Now().Add(min(stopPatience*c.config.LateRound, c.config.DrainTimeout/3))
	}
}

// hurryStop names no round, since the last cannot begin while a spout is blocked in Emit.
func (c *Coordinator) hurryStop() {
	c.patience.withStop = time.Time{}
	if c.phase > lastCheckpoint || c.phase >= draining && !c.stopped {
		return // a checkpoint that is marked finished has no tuples
	}
	c.patience.hasRunOut = true
	c.config.Broadcast(Command{Kind: CommandHurry, Barrier: Barrier{Round: EveryRound}})
	if c.interruptSettling() {
		c.flow()
	}
}

// settle follows the end of the input with a round that is over when every queue is empty. A
// drain would be too, but cannot give way to a checkpoint or a stop once any task has begun it.
//
// Unless a backlog is the cause, each try gets twice the time, so that slow hooks cannot keep a run from ending.
func (c *Coordinator) settle() {
	if c.patience.withSettling = max(2*c.patience.withSettling, c.config.LateRound); c.config.HasBacklog() {
		c.patience.withSettling = c.config.LateRound
	}
	c.begin(settling, StopTicks, 0)
	c.timeSettling()
}

func (c *Coordinator) timeSettling() {
	wait := c.patience.withSettling
	if !c.wanted {
		wait = max(wait, c.config.Interval)
	}
	c.deadline = c.round.began.Add(wait)
}

// interruptSettling gives that round up, if it is under way. That is no cause for a warning.
func (c *Coordinator) interruptSettling() bool {
	if c.phase == settling {
		c.config.Broadcast(Command{Kind: CommandAbandon, Barrier: c.round.Barrier})
	}
	return c.phase == settling
}
