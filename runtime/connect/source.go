package connect

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Source is an input that is made of splits. P is a position in one split. It
// is stored as encoding/json would, except that a string keeps every byte. So what
// matters in it must be in exported fields, and none of those may be an interface.
//
// Each task has a Source of its own. Its methods may be called concurrently,
// though List never twice at once, and their errors may be [Transient].
//
// A Source may also be an [Acknowledger], a [SourceMigrator], and an [io.Closer], which is
// closed with the task after its readers, even if [NewSpout] has failed.
type Source[P any] interface {
	// List says what there is to read. Only the first task's is called: from
	// [NewSpout], and then as often as it asks to be.
	List(ctx context.Context, state State[P]) (Listing[P], error)

	// Open returns a reader that goes on from split.Position. A split may be
	// closed and opened again at any position that its reader has given, on the
	// same task or, after a restart, on another. The split's other fields are the
	// latest known. ctx is for the call alone.
	Open(ctx context.Context, split Split[P]) (Reader[P], error)
}

// A Split is a part of an input that one task reads in order: a file, a
// partition, a shard. Only ID is required.
type Split[P any] struct {
	// ID names the split for as long as it exists. Its position is stored under it.
	// Tuples of equal event time go by their splits' ids, as bytes.
	ID string
	// Position is where to go on. In a listing it is where a new split starts, and
	// is ignored for a known one.
	Position P
	// Location says where the split is now, if that can change, as a file's path
	// does. It is stored with the position. When a listing changes it, an open
	// reader is closed and opened again, unless it is a [Relocator].
	Location string
	// Revision changes whenever the split may have gained records, as a file's size
	// does. It is stored too. A closed split that has one is not polled, and a split
	// that has ended is opened again if a listing changes this or its location.
	Revision string
	// Extent gives the backlog while the split has no reader that is a [Measurer].
	Extent Extent
	// Predecessor is the id of the split whose input a new one continues, as a log does
	// after rotation. If the splits have watermarks, it goes to the same task, and so starts
	// at no later a time. List it before the predecessor ends, or as that is left out.
	Predecessor string
}

// An Extent says how large a split is, and how much of it has been read, in the
// source's [Unit]. The difference is the backlog. A negative Size is unknown.
type Extent struct{ Read, Size int64 }

// State is what a source is told when it lists.
type State[P any] struct {
	// Known has the splits of the restored checkpoint and of earlier listings, in the
	// order in which they became known. It is valid until List returns.
	Known []Known[P]
	// Fresh says that this is the first listing ever: no checkpoint holds an earlier one.
	// A split that is new in any other listing has appeared since the job began.
	Fresh bool
	// FromSavepoint says that this is the first listing after the job has gone back to a savepoint.
	// A source that has discarded what was acknowledged since then should say so.
	FromSavepoint bool
}

// A Known is a split as its task last reported it. Its Position may be a moment
// behind its reader's, unless it is CaughtUp or Ended.
type Known[P any] struct {
	Split[P]
	// CaughtUp says that a Fetch which began after the latest change of Location or
	// Revision returned [ErrCaughtUp], and that the reader has emitted nothing since.
	CaughtUp bool
	// Ended says the same of [io.EOF]. Unlike CaughtUp, it is stored.
	Ended bool
}

// A Listing is what a source has to read.
type Listing[P any] struct {
	// Splits has all that are to be read. New ones go in this order to the task
	// that has the fewest, and a task opens its own in this order. A known split
	// that is left out is not read, but keeps its position.
	Splits []Split[P]
	// Forget has the ids of known splits whose positions are no longer needed.
	Forget []string
	// Again is the time until the next listing. Zero makes this one the last, so
	// that a task's input ends when its splits have.
	Again time.Duration
	// Pending says that the source has seen input which it will list soon. A job
	// is not caught up meanwhile. After a start, event time stands still until a
	// listing is not pending.
	Pending bool
	// Checkpoint asks for a checkpoint as soon as the tasks have the new splits. It is
	// for positions that a listing after a crash would not give again, such as "the latest".
	Checkpoint bool
}

// A Reader reads one split. Its methods are never called concurrently.
//
// Fetch does the waiting and Emit does the rest. So a checkpoint, which falls
// between two calls of Emit, never waits for the source.
//
// A Reader may also be a [Waiter], a [Blocker], a [Measurer] and a [Relocator].
type Reader[P any] interface {
	// Fetch gets records for Emit. It runs on a goroutine of its own, so it must not
	// emit. It may block, but returns when ctx ends, which is for the call alone. A split
	// is not caught up meanwhile, so a long wait for new records belongs in a [Waiter].
	//
	// It returns [ErrCaughtUp] if the split has nothing now, and [io.EOF] if it has
	// ended; with those, Emit is not called. After a [Transient] error, or any once ctx
	// has ended, the reader is closed and the split opened again. Others end the run.
	Fetch(ctx context.Context) error

	// Emit handles the next fetched record, if there is one, and does no I/O. It
	// returns false to have Fetch called next. An error ends the run.
	Emit() (more bool, err error)

	// Position returns the place after the last record that Emit has handled. The
	// value must share no memory that the reader changes later.
	Position() P

	// Close releases the reader. An error is only logged.
	Close() error
}

// ErrCaughtUp is how Fetch says that a split has nothing to read now, though it
// may later. It is asked again after a pause, or when a [Waiter] returns.
//
// A reader whose last records were all that there was should say so without asking
// again. Under steady input it would otherwise never be caught up.
var ErrCaughtUp = errors.New("the split has nothing to read now")

// ErrPending is [ErrCaughtUp] for a split whose input goes on elsewhere, as a listing will
// soon show. For up to ten seconds, event time does not take the split for caught up.
var ErrPending = fmt.Errorf("%w, until the next listing", ErrCaughtUp)

// A Waiter is a [Reader] that can be told of new records, and need not be polled.
type Waiter interface {
	// Wait follows [ErrCaughtUp], and blocks until Fetch is worth calling again or ctx
	// ends. It leaves any failure for Fetch to return.
	Wait(ctx context.Context)
}

// A Blocker is a [Reader] whose Fetch blocks only while there is nothing to read, as on a
// pipe. Event time takes it for caught up after 100 ms of that, so that it can become idle.
type Blocker interface {
	// BlocksWhenCaughtUp only marks the reader, and is never called.
	BlocksWhenCaughtUp()
}

// A Measurer is a [Reader] that knows its backlog.
type Measurer interface {
	// Extent is called whenever Position is, and does no I/O.
	Extent() Extent
}

// A Relocator is a [Reader] that stays open when its split moves.
type Relocator interface {
	// Relocate is given the new [Split.Location] before the next Fetch. It does no I/O.
	Relocate(location string)
}

// An Acknowledger is a [Source] that tells the outside how far the job has got.
// It is not called in a run without checkpoints.
type Acknowledger[P any] interface {
	// Acknowledge is given those of the task's splits that are new, have moved or have
	// ended, as a complete checkpoint holds them, and all of them after a restore. The task
	// waits for it. After a [Transient] error they come again with the next checkpoint or start.
	Acknowledge(ctx context.Context, splits []Known[P]) error
}

// A SourceMigrator is a [Source] that opens the checkpoints of a connector which
// kept a JSON object of its own under the same name.
type SourceMigrator[P any] interface {
	// Migrate returns the splits in what one of so many tasks had stored.
	Migrate(task, tasks int, stored []byte) ([]Known[P], error)
}

// A Unit is what a source measures its backlog in.
type Unit string

// The units.
const (
	Bytes    Unit = "bytes"
	Messages Unit = "messages"
)

// SourceConfig describes a source to [NewSpout]. Only Name is required.
type SourceConfig struct {
	// Name files the positions in checkpoints, as in "kafka topic orders". A task
	// can have one connector of each name, and a start that lacks one is refused.
	Name string
	// Unit is that of every [Extent]. Without one, no backlog is reported.
	Unit Unit
	// MaxOpen is the most readers that a task has open, 64 by default. Those that are
	// caught up make room for others, and so do those that have had their turn or are
	// blocked. But with 1, the splits of a last listing are read strictly in order, unless
	// they have watermarks: then the lowest is read first, and the highest makes room.
	MaxOpen int
}
