package coordinator

import (
	"math"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// A Barrier tells each task what to do in one round.
type Barrier struct {
	Round      uint64
	Do         Action
	Checkpoint uint64
}

// An Action is a set of things that a task does at a barrier, in this order.
type Action uint8

// The actions.
const (
	StopTicks Action = 1 << iota
	Drain
	Snapshot
	Commit
	Close
)

// Has reports whether the barrier asks for any of the actions.
func (b Barrier) Has(a Action) bool { return b.Do&a != 0 }

// IsPossible reports whether a coordinator can have sent the barrier.
func (b Barrier) IsPossible(checkpointing bool) bool {
	return b.Do < 2*Close && (checkpointing || !b.Has(Snapshot|Commit))
}

// A Command goes from the coordinator to every worker.
type Command struct {
	Kind     CommandKind
	Barrier  Barrier
	Finished bool     // for CommandExit: the input has ended, rather than been stopped
	Notices  []Notice `json:",omitempty"` // for CommandStart: those of all workers
}

// CommandKind says what a [Command] asks for.
type CommandKind uint8

// The kinds of command.
const (
	CommandStart   CommandKind = iota // let tuples flow
	CommandBarrier                    // begin the round
	CommandAbandon                    // give the round up, and report who held it up
	CommandCommit                     // the barrier's checkpoint is complete
	CommandStop                       // end the input
	CommandExit
	CommandCaughtUp // end the input, and with it the whole run
	CommandRewrite  // save all state anew at the next checkpoint
	CommandHurry    // the round is late: store the tuples that are ahead of its barrier
)

// EveryRound is the round of a [CommandHurry] that holds until the last checkpoint.
const EveryRound = math.MaxUint64

// A Report goes from a worker to the coordinator.
type Report struct {
	Kind  ReportKind
	Round uint64

	// For ReportReady.
	Restored  uint64      `json:",omitempty"` // the checkpoint
	Savepoint string      `json:",omitempty"` // the id of the one that its lineage starts from
	Claimed   []StateName `json:",omitempty"` // what the worker's connectors took from it
	Dropped   []StateName `json:",omitempty"` // what any of them then gave up
	Notices   []Notice    `json:",omitempty"`

	// For ReportInputEnded: some spout's input was stopped before its end.
	Stopped bool `json:",omitempty"`

	// For ReportSaved. ReportReady and ReportCommitted have CommitHooks too.
	Part        checkpoint.Part     `json:",omitzero"`
	Updates     []checkpoint.Update `json:",omitempty"`
	CommitHooks bool                `json:",omitempty"`

	// For ReportStragglers.
	Stragglers []Straggler `json:",omitempty"`
}

// ReportKind says what a [Report] tells.
type ReportKind uint8

// The kinds of report.
const (
	ReportReady            ReportKind = iota // its constructors have run
	ReportStopAsked                          // it wants the whole job to stop
	ReportInputEnded                         // all of its spouts have ended
	ReportPassed                             // the round has passed all of its tasks
	ReportSaved                              // its part of the round's checkpoint is stored
	ReportDeclined                           // it has no sound part to store
	ReportStragglers                         // the answer to CommandAbandon
	ReportCaughtUp                           // each of its spouts has had nothing to read, and it is to stop then
	ReportCheckpointWanted                   // sooner than the interval would bring one
	ReportCommitted                          // its commit hooks have returned, for the checkpoint whose id is in Round
)

// A StateName files state: never by task id, which changes with the topology.
type StateName struct{ Component, State string }

// A Notice is what a connector's constructor has announced to the whole job.
type Notice struct {
	Topic string
	Text  []byte // which need not be UTF-8
}

// A Straggler is a task that a round had not passed when it was abandoned.
type Straggler struct {
	Description string
	// Busy says that it was at work itself, and not waiting for another task.
	Busy bool
}
