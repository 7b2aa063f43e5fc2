package coordinator

import (
	"context"
	"log/slog"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/stats"
)

// Config is what a coordinator needs to know of its run.
type Config struct {
	Workers int
	// Store is nil without checkpoints, and the fields up to Epoch are then unused.
	Store    checkpoint.Store
	Interval time.Duration
	Schema   checkpoint.Schema
	Restored Restored
	Lineage  string
	Epoch    uint64

	// LateRound is how long a periodic checkpoint waits for queues to be worked off. DrainTimeout bounds a stop.
	LateRound, DrainTimeout time.Duration
	// HasBacklog reports whether some task is far behind with the tuples that it has stored.
	HasBacklog func() bool

	// Establish, if not nil, is called once nothing can refuse the start, and before any task runs.
	Establish func(ctx context.Context, commitHooks bool) (Continued, error)
	// Broadcast gives every worker a command. It must not call the coordinator.
	Broadcast func(Command)
	// StartMerge runs a merge on another goroutine. Its result goes to [Coordinator.OnMerged].
	StartMerge func(*checkpoint.Merge)
	// Publish gets the figures whenever they change.
	Publish func(stats.Checkpoints)
	Now     func() time.Time
	Log     *slog.Logger
}

// A phase is what the coordinator waits for. A run goes through them in this order.
type phase uint8

const (
	starting      phase = iota // every worker's constructors
	flowing                    // the end of the input, or the time for a checkpoint
	checkpointing              // a periodic checkpoint, and then flowing again
	settling                   // the queues to be worked off; if that takes long, checkpointing again
	draining                   // unless the input was stopped
	lastCheckpoint
	lastCommit // so that every task hears of it before any closes
	closing    // the only round of a run without checkpoints
	done
)

// A Coordinator belongs to one goroutine. An error from it is to abort the run,
// and it must get no more input after an abort.
type Coordinator struct {
	config   Config
	phase    phase
	deadline time.Time
	patience patience

	ready     int
	hasHooks  bool // for commits, on a worker that is ready
	unclaimed map[StateName]bool
	dropped   []StateName
	notices   []Notice
	stopAsked bool
	caughtUp  int  // workers
	ended     int  // workers whose spouts have all ended
	stopped   bool // some of those before the end of their input

	round       round
	wanted      bool // a checkpoint, at once
	nextID      uint64
	committed   uint64
	commits     PendingAcks // of the workers, by checkpoint
	catalog     *checkpoint.Catalog
	timeout     time.Duration // for the next periodic checkpoint
	abandonment *abandonment  // until its warning is written
	figures     stats.Checkpoints
}

// A round is what the workers have reported of the latest barrier.
type round struct {
	Barrier
	began       time.Time
	passed      int
	parts       []checkpoint.Part
	updates     []checkpoint.Update
	declined    int
	commitHooks bool
}

// New returns a coordinator that waits for the workers to be ready.
func New(config Config) *Coordinator {
	c := &Coordinator{
		config: config, unclaimed: map[StateName]bool{},
		nextID: config.Restored.NextID, committed: config.Restored.ID, timeout: shortestTimeout,
		catalog: checkpoint.NewCatalog(config.Store, config.Schema, checkpoint.Manifest{}, nil), commits: PendingAcks{Want: config.Workers},
	}
	for _, name := range config.Restored.Connectors {
		c.unclaimed[name] = true
	}
	return c
}

// Done reports whether every task has closed, and the workers were told to exit.
func (c *Coordinator) Done() bool { return c.phase == done }

// Deadline returns when to call OnDeadline, or the zero time for never.
func (c *Coordinator) Deadline() time.Time {
	return earliest(c.deadline, c.patience.withRound, c.patience.withStop)
}

// OnDeadline begins a periodic checkpoint, hurries one or abandons it.
func (c *Coordinator) OnDeadline() {
	switch due := c.Deadline(); {
	case due.Equal(c.patience.withStop):
		c.hurryStop()
	case due.Equal(c.patience.withRound):
		c.hurryRound()
	case c.phase == checkpointing:
		c.abandon()
		c.flow()
	default:
		c.interruptSettling()
		c.beginCheckpoint(checkpointing, Snapshot)
		c.deadline, c.patience.withRound = c.round.began.Add(c.timeout), c.round.began.Add(c.config.LateRound)
	}
}

// OnReport takes a worker's report. It may commit a checkpoint, and wait for the store.
func (c *Coordinator) OnReport(ctx context.Context, r Report) error {
	switch {
	case r.Kind == ReportReady:
		return c.onReady(ctx, r)
	case r.Kind == ReportCommitted && c.config.Store != nil:
		c.onCommitted(ctx, r)
	case r.Kind == ReportStopAsked && !c.stopAsked:
		c.stopAsked = true
		c.timeStop()
		c.config.Broadcast(Command{Kind: CommandStop})
	case r.Kind == ReportCaughtUp:
		if c.caughtUp++; c.caughtUp == c.config.Workers && c.ended < c.config.Workers && !c.stopAsked {
			c.config.Broadcast(Command{Kind: CommandCaughtUp})
		}
	case r.Kind == ReportCheckpointWanted:
		if c.wanted = true; c.phase == flowing {
			c.flow()
		} else if c.phase == settling {
			c.timeSettling()
		}
	case r.Kind == ReportInputEnded:
		c.ended++
		c.stopped = c.stopped || r.Stopped
		if c.phase == flowing && c.ended == c.config.Workers {
			c.beginTheEnd()
		}
	case r.Kind == ReportStragglers:
		c.onStragglers(r)
	case r.Kind != ReportStopAsked && r.Round == c.round.Round && c.phase > flowing:
		if c.note(r); c.roundIsOver() {
			return c.endRound(ctx)
		}
	}
	return nil
}

func (c *Coordinator) note(r Report) {
	switch r.Kind {
	case ReportPassed:
		if c.round.passed++; c.round.passed == c.config.Workers && c.phase == checkpointing {
			c.stopTimeout() // writing may take as long as it needs
		}
	case ReportSaved:
		c.round.parts, c.round.updates = append(c.round.parts, r.Part), append(c.round.updates, r.Updates...)
		c.round.commitHooks = c.round.commitHooks || r.CommitHooks
	case ReportDeclined:
		c.round.declined++
	}
}

func (c *Coordinator) roundIsOver() bool {
	r, workers := &c.round, c.config.Workers
	return r.passed == workers && (!r.Has(Snapshot) || len(r.parts)+r.declined == workers)
}

func (c *Coordinator) endRound(ctx context.Context) error {
	if c.round.Has(Snapshot) && c.round.declined == 0 {
		if err := c.commit(ctx); err != nil {
			return err
		}
	}
	switch c.phase {
	case checkpointing:
		c.flow()
	case settling:
		c.beginTheLastRounds()
	case draining:
		c.beginCheckpoint(lastCheckpoint, StopTicks|Snapshot)
	case lastCheckpoint:
		c.begin(lastCommit, StopTicks|Commit, c.committed)
	case lastCommit:
		c.begin(closing, Close, 0)
	case closing:
		c.phase = done
		c.config.Broadcast(Command{Kind: CommandExit, Finished: !c.stopped || c.config.Restored.Finished})
	}
	return nil
}

// flow leaves the tasks to their tuples. The interval runs from the end of a
// checkpoint, so that they have time for tuples however long one takes.
func (c *Coordinator) flow() {
	c.phase, c.deadline = flowing, time.Time{}
	switch {
	case c.ended == c.config.Workers:
		c.beginTheEnd()
	case c.catalog.IsBehind(): // until OnMerged
	case c.config.Store != nil && c.wanted:
		c.deadline = c.config.Now()
	case c.config.Store != nil:
		c.deadline = c.config.Now().Add(c.config.Interval)
	}
}

func (c *Coordinator) beginTheEnd() {
	switch {
	case c.config.Store == nil:
		c.begin(closing, Drain|Close, 0)
	case c.stopAsked && c.stopped || c.patience.hasRunOut:
		c.stopped = true
		c.beginTheLastRounds()
	default:
		c.settle()
	}
}

func (c *Coordinator) beginTheLastRounds() {
	if c.stopped { // the run is to resume, so it does not drain
		c.beginCheckpoint(lastCheckpoint, StopTicks|Snapshot)
	} else {
		c.begin(draining, StopTicks|Drain, 0)
	}
}

func (c *Coordinator) beginCheckpoint(p phase, do Action) {
	c.nextID, c.wanted = c.nextID+1, false
	c.begin(p, do, c.nextID-1)
}

func (c *Coordinator) begin(p phase, do Action, checkpointID uint64) {
	c.phase, c.deadline = p, time.Time{}
	c.round = round{Barrier: Barrier{Round: c.round.Round + 1, Do: do, Checkpoint: checkpointID}, began: c.config.Now()}
	c.config.Broadcast(Command{Kind: CommandBarrier, Barrier: c.round.Barrier})
}
