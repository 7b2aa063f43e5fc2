package connect

import (
	"context"
	"fmt"
	"time"
)

// A Sink publishes tuples in two phases. C describes a batch that is prepared: the
// name of a staged file, say, or the rows themselves. It is stored as the
// position of a [Source] is.
//
// Each task has a Sink of its own, whose methods are never called concurrently. A
// call that returns a [Transient] error is repeated. Any other error ends the run,
// whatever the bolt's retry and on_error say, unless it is a [Rejected] tuple.
//
// Prepare and Commit may run on another goroutine than the task's, while that handles
// a tuple. So they must not emit, nor touch the task's state.
//
// A Sink may also be a [Beginner], a [Syncer], a [Filler], a [Roller], and an [io.Closer], which
// is closed with the task. Closing must keep what was prepared, since its checkpoint may be complete.
type Sink[T, C any] interface {
	// Write adds a tuple to the open batch.
	Write(ctx context.Context, tuple T) error

	// Prepare ends the open batch, even an empty one, and returns all that Commit
	// needs to publish it: perhaps after a crash, on another task of another process.
	// The value must share no memory that the sink changes later.
	Prepare(ctx context.Context, id BatchID) (C, error)

	// Commit publishes a batch. A task's batches come in order. After a restore,
	// some come a second time, and must then have no further effect.
	Commit(ctx context.Context, batch Batch[C]) error
}

// A BatchID is unique among all batches of all sinks, even if the job starts afresh
// or goes back to an older checkpoint. It takes all of its fields to be so.
type BatchID struct {
	// Lineage and Epoch are as in the [Start] of the sink that prepared the batch.
	Lineage string `json:"lineage"`
	Epoch   uint64 `json:"epoch,omitempty"`
	// Task is the index of that sink's task.
	Task int `json:"task"`
	// Checkpoint rises with each batch of that sink. It is the id of the first checkpoint
	// to hold the batch or, where commits do not wait for checkpoints, a count.
	Checkpoint uint64 `json:"checkpoint"`
}

// Key returns the id as one text of letters, digits and dashes, for a file's name or
// a table of commits. The keys of one sink sort in the order of its batches.
func (id BatchID) Key() string {
	return fmt.Sprintf("%s-%d-%d-%010d", id.Lineage, id.Epoch, id.Task, id.Checkpoint)
}

// A Batch is what one call of Prepare returned.
type Batch[C any] struct {
	BatchID
	Value C `json:"value"`
}

// Start tells a sink where the job stands.
type Start[C any] struct {
	// Checkpointing says that commits wait for checkpoints, and can be repeated.
	Checkpointing bool
	// Checkpoint is the id of the restored checkpoint, or 0 if the job starts afresh.
	Checkpoint uint64
	// FromSavepoint says that the job has gone back to a savepoint, and has completed no
	// checkpoint since. The output may have more than the savepoint knows of, or be gone.
	// The sink adds to what is there.
	FromSavepoint bool
	// Branch is empty until the job first starts from a savepoint. It is then made of letters
	// and digits, and is the same for all sinks until the next such start. It is for a sink
	// that knows repeats by ids of their own, and must not take for one what comes again.
	Branch string
	// Lineage names the history that checkpoint ids belong to, since they are used again
	// after a start afresh or from a savepoint. It is made of letters and digits, differs from
	// that of any other sink, and outlasts the renaming of the component. Where commits do not
	// wait for checkpoints, each start of each task has a new one.
	Lineage string
	// Family is the start of Lineage that a savepoint hands on. A sink knows by it what it
	// has written in the lineages before this one.
	Family string
	// Epoch is the same on all tasks, and higher than that of any earlier start or
	// rollback of the job. A sink that records it where it writes can refuse a
	// predecessor, whose epoch is lower.
	Epoch uint64
	// MayHavePredecessor says that a task of a lower epoch may be frozen, with all
	// that it had open, and may wake and go on for a while.
	MayHavePredecessor bool
	// Restored has the batches of all tasks that the checkpoint holds, by task and
	// then in order, with at least the last of each. Before the first Write, each is
	// committed by the task whose index is the batch's modulo the number of tasks,
	// unless they are a savepoint's: those were committed before it was taken.
	// It is empty if the job starts afresh, or the sink is new or has dropped its state.
	Restored []Batch[C]
	// Fail ends the run, from any goroutine. It is for a failure in the background.
	Fail func(error)
}

// A Beginner is a [Sink] with first changes to make, such as fencing a predecessor
// or removing what it staged. A start that is refused should change nothing, so
// these do not belong in the function that opens the sink.
type Beginner interface {
	// Begin is called once every constructor of the job has succeeded, before any
	// other method but Close.
	Begin(ctx context.Context) error
}

// A Syncer is a [Sink] that does not always wait in Commit until its tuples are safe,
// since commits that do not wait for checkpoints come as often as the task is idle.
type Syncer interface {
	// Sync waits until all that was committed is safe. Where commits do not wait for
	// checkpoints, it is called before each checkpoint and after the task's OnDrain hooks.
	Sync(ctx context.Context) error
}

// A Filler is a [Sink] whose batches should stay small, as those in memory must.
type Filler interface {
	// Full is asked after each Write. A batch that is full is committed at once or, where commits
	// wait for checkpoints, has the next one begin early. Tuples go on coming until that is here,
	// but at twice as many the task waits for it to begin.
	Full() bool
}

// A Roller is a [Sink] that keeps tuples back over several batches, as in a file that rolls
// by size or age. Its prepared batches describe what is still open, too.
type Roller interface {
	// RollBy is asked after each Commit that does not wait for a checkpoint. Prepare is called
	// again at that time, even if no tuple has come. It returns zero if nothing is open.
	RollBy() time.Time
	// RollAll says that the next Prepare must leave nothing open: the input has ended, the job
	// stops, or the sink is at least once and a checkpoint is due.
	RollAll()
}

// SinkConfig describes a sink to [NewWriter]. Only Name and Open are required.
type SinkConfig[T, C any] struct {
	// Name files the batches in checkpoints, as in "table revenue". A task can have
	// one connector of each name, and a start that lacks one is refused.
	Name string
	// Open makes the task's sink. Its error may be [Transient] or [CannotResume].
	Open func(ctx context.Context, start Start[C]) (Sink[T, C], error)
	// AtLeastOnce has the sink commit as in a run without checkpoints, and also
	// before each checkpoint, which then holds nothing of it. That suits an output
	// that cannot hold tuples back. Those since the last checkpoint come again after a crash.
	AtLeastOnce bool
	// CommitDelay is the longest that a tuple waits where commits do not wait for
	// checkpoints. The default, and the most, is a second.
	CommitDelay time.Duration
	// Migrate opens the checkpoints of a connector which kept a JSON object of its
	// own under the same name. It returns the batch in what one task had stored.
	Migrate func(stored []byte) (C, error)
}
