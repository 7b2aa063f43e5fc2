package timed

import (
	"context"
	"errors"
	"time"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// retryOneIn is the share of tuples whose first try fails, in a bolt that retries.
const retryOneIn = 8

var errTuple = errors.New("planned failure")

// A Bolt is a task of a bolt.
type Bolt struct {
	*task
	*staller
	user  plan.Task
	async *topo.Async[struct{}] // nil if it emits from its handlers
	clock clockCheck
	ends  map[topo.TaskID]time.Time // of the latest window from each sender

	remembers bool // its memory is that of the restored checkpoint, or later
	retrying  bool
}

// Bolt makes a task of a bolt.
func (f *Factory) Bolt(inner *topo.Task, parts Parts) *Bolt {
	t := f.newTask(inner, parts)
	b := &Bolt{task: t, staller: t.newStaller(""), clock: clockCheck{task: t}, remembers: !f.restarted}
	b.ends = map[topo.TaskID]time.Time{}
	b.user = plan.Task{
		Component: t.plan, Index: t.Index(), Peers: len(t.Tasks(t.plan.Name)),
		Tables: parts.Tables, Clocks: parts.Clocks, Observed: plan.Observations{},
	}
	if limit := f.Async[t.plan.Name]; limit > 0 {
		b.async = topo.NewAsync[struct{}](inner, limit)
	}
	b.OnCheckpoint(b.onCheckpoint)
	b.OnCommit(b.onCommit)
	b.OnDrain(b.onDrain)
	return b
}

// Handle is the handler of each input. watermark is that of a late tuple.
func (b *Bolt) Handle(input int, tuple plan.Tuple, watermark time.Time) error {
	in, now := b.plan.Inputs[input], tuple.At
	switch {
	case !in.IsTimed():
		now = time.Time{}
		b.clock.untimed(in.Name())
	case in.Ordered:
		b.clock.ordered(in.Name(), now)
		b.requireMemory()
	default:
		b.clock.unordered(in.Name(), now)
	}
	if b.retrying = b.plan.Retries && tuple.ID%retryOneIn == 1 && !b.retrying; b.retrying {
		return errTuple
	}
	return b.carryOut(b.user.Handle(input, tuple, watermark), now)
}

// Fire is the method of each timer.
func (b *Bolt) Fire(timer int, key plan.Key, at time.Time) error {
	name := "timer " + b.plan.Timers[timer].Name
	if at.Location() != time.UTC {
		b.violate("%s fired with %v, which is not in UTC", name, at)
	}
	b.clock.ordered(name, at)
	b.requireMemory()
	return b.carryOut(b.user.Fire(timer, key, at), at)
}

func (b *Bolt) requireMemory() {
	if !b.remembers {
		b.violate("an ordered tuple or a timer came before the restored checkpoint's OnCommit")
	}
}

func (b *Bolt) carryOut(outcome plan.Outcome, now time.Time) error {
	if b.async == nil {
		b.stall()
		return b.conclude(outcome)
	}
	work := staller{Dice: plan.Dice(b.Roll()), rarity: b.rarity}
	b.async.Go(func(context.Context) (struct{}, error) {
		work.stall()
		return struct{}{}, nil
	}, func(context.Context, struct{}) error {
		b.clock.at("a continuation", now)
		return b.conclude(outcome)
	})
	return nil
}

func (b *Bolt) conclude(outcome plan.Outcome) error {
	b.emit(outcome.Emissions)
	if outcome.Fails {
		return topo.Permanent(errTuple)
	}
	return nil
}

func (b *Bolt) onCheckpoint(_ context.Context, id uint64) error {
	b.clock.untimed("OnCheckpoint")
	if b.isVictim(workload.FailInCheckpoint) && b.run.script.due.isGiven() {
		return workload.ErrCrash
	}
	if b.rarity > 0 && b.OneIn(8) {
		time.Sleep(time.Millisecond) // so that tuples and watermarks on other links overtake this barrier
	}
	staged := entry{Action: stage, Checkpoint: id, Bolt: b.plan.Name, Task: b.Index(), Memory: b.user.Memory, Observed: b.user.Observed}
	if err := b.run.record(staged); err != nil {
		b.violate("%v", err)
	}
	b.user.Observed = plan.Observations{}
	return nil
}

func (b *Bolt) onCommit(_ context.Context, id uint64) error {
	if b.isVictim(workload.FailInCommit) && b.run.script.covers(id) {
		return workload.ErrCrash
	}
	if !b.remembers {
		b.user.Memory, b.remembers = b.run.memories.load(memoryID{b.plan.Name, b.Index(), id}), true
	}
	return b.run.record(entry{Action: commit, Checkpoint: id})
}

func (b *Bolt) onDrain(context.Context) error {
	b.clock.drained()
	b.user.Drain()
	if b.isVictim(workload.FailInDrain) {
		return workload.ErrCrash
	}
	if !b.Checkpointing() {
		b.run.ledger.Publish(b.user.Observed)
	}
	return nil
}

func (b *Bolt) isVictim(of workload.Ending) bool {
	return b.run.Ending == of && b.run.Victim == b.plan.Name && b.Index() == b.user.Peers-1
}
