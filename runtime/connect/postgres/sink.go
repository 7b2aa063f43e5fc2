package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/record"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// fullBatch is the size of the rows at which a task asks for an early checkpoint.
const fullBatch = 16 << 20

// A Sink writes one task's tuples to a table, a row for each. The task closes it.
//
// With checkpoints, rows are kept with their checkpoint and stored once it is complete, each
// exactly once. Without, they are stored when the task is idle, at least every second, and at
// the end. A lost connection or a restart of the server loses and repeats nothing.
type Sink[T any] struct{ writer *connect.Writer[T] }

// A SinkOption changes how a [Sink] writes.
type SinkOption struct{ apply func(*sinkOptions) error }

type sinkOptions struct {
	key         []string
	commitTable string
	onRefused   func(context.Context, *RefusedRow) error
	patience    time.Duration
}

// Upsert has a row replace the one that has the same values in the fields of key, so that the last
// row of a key wins. The table needs a primary key or a unique index on just those columns.
// Columns that no field goes to keep their values.
//
// Tasks write independently, so a bolt with several must get each key on one of them.
func Upsert(key ...string) SinkOption {
	key = slices.Clone(key)
	return SinkOption{func(o *sinkOptions) error {
		if o.key = key; len(key) == 0 {
			return errors.New("postgres.Upsert needs the fields of the key")
		}
		return nil
	}}
}

// CommitTable names the table in which the sink records what it has stored. The default is
// topoc_commits, in the schema of the sink's table. The sink makes it if it is missing, and any
// number of sinks and jobs can share it. A job must keep it for as long as it keeps its checkpoints.
func CommitTable(name string) SinkOption {
	return SinkOption{func(o *sinkOptions) error {
		if o.commitTable = name; !isName(name) {
			return fmt.Errorf("postgres.CommitTable: %q is not a name for a table", name)
		}
		return nil
	}}
}

// OnRefused gives handle each row that cannot be stored, because of a constraint, a trigger or a
// value that its column does not take. If handle returns nil the row is left out, and the others
// are stored. An error ends the run, as such a row does without this option.
//
// The handler is called before the other rows are stored, so after a crash it may get a row again.
// It may use the pool. It may run on another goroutine than the task's, so it must not emit,
// touch the task's state, or write to this sink.
func OnRefused(handle func(ctx context.Context, row *RefusedRow) error) SinkOption {
	return SinkOption{func(o *sinkOptions) error {
		if o.onRefused = handle; handle == nil {
			return errors.New("the handler of postgres.OnRefused is nil")
		}
		return nil
	}}
}

// NewSink returns a sink that writes to a table, each field of T to the column of its name. The
// table is "name", which is looked for in the search path, or "schema.name". If it is missing or
// does not fit T, the error has a CREATE TABLE that would.
//
// Call it from the task's constructor. It waits while the server is unreachable. The sink holds a
// connection only while it stores a batch, and the pool must stay open until the run has ended.
func NewSink[T any](t *topo.Task, pool *pgxpool.Pool, table string, opts ...SinkOption) (*Sink[T], error) {
	writer, err := newWriter[T](t, pool, table, opts)
	if err != nil {
		return nil, cannotWrite(table, err)
	}
	return &Sink[T]{writer}, nil
}

// Write adds a row. It is for the task's handlers, continuations, Next and Tick, and for its
// OnDrain hooks and, in a bolt, OnCheckpoint hooks.
//
// Without [OnRefused], a value that can be seen not to fit, such as a text with a NUL, fails only
// this call, with a [*RefusedRow]. A row that the server refuses later ends the run, whatever the
// bolt's retry and on_error say.
func (s *Sink[T]) Write(ctx context.Context, tuple T) error { return s.writer.Write(ctx, tuple) }

func cannotWrite(table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the table %s: %w", table, err)
}

func newWriter[T any](t *topo.Task, pool *pgxpool.Pool, table string, opts []SinkOption) (*connect.Writer[T], error) {
	switch {
	case pool == nil:
		return nil, errors.New("the pool is nil")
	case !isName(table):
		return nil, fmt.Errorf("%q is not a name for a table", table)
	}
	options := sinkOptions{patience: firstPatience}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(&options); err != nil {
			return nil, err
		}
	}
	tree, err := record.NewTree[T](record.Options{})
	if err != nil {
		return nil, err
	}
	return connect.NewWriter(t, connect.SinkConfig[T, batch]{
		Name: "postgres sink " + table,
		Open: func(ctx context.Context, start connect.Start[batch]) (connect.Sink[T, batch], error) {
			s := &tableSink[T]{name: table, session: newSession(pool, options.patience), tree: tree, onRefused: options.onRefused}
			s.commits = commitTable{
				lineage: start.Lineage, epoch: start.Epoch, temporary: !start.Checkpointing, log: t.Logger(),
				isExpected: !start.FromSavepoint && slices.ContainsFunc(start.Restored, func(b connect.Batch[batch]) bool { return len(b.Value.Rows) > 0 }),
			}
			return s, s.session.transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return s.open(ctx, tx, options) })
		},
	})
}

// A tableSink keeps the open batch in memory. Its commits are in sink_commit.go.
type tableSink[T any] struct {
	name      string // as the program has it
	session   *session
	onRefused func(context.Context, *RefusedRow) error
	target    *target
	commits   commitTable
	tree      *record.Tree[T]

	tuple    T // in Write, where an argument whose address is taken would be allocated
	rows     []byte
	lastSize int       // of the rows of the batch before
	unstored *leftover // of the batch whose Commit has not succeeded yet
}

func (s *tableSink[T]) open(ctx context.Context, tx pgx.Tx, options sinkOptions) (err error) {
	if s.target, err = openTarget(ctx, tx, s.name, s.tree.Root.Children, options.key); err != nil {
		return err
	}
	return s.commits.locate(ctx, tx, options.commitTable, s.target.table)
}

func (s *tableSink[T]) Write(ctx context.Context, tuple T) error {
	if s.rows == nil {
		s.rows = make([]byte, 0, s.lastSize+s.lastSize/8)
	}
	s.tuple = tuple
	value := s.tree.Value(&s.tuple)
	rows, err := appendRow(s.rows, s.target.fields, value)
	if err == nil {
		s.rows = rows
		return nil
	}
	err = s.refuse(ctx, refusedTuple(s.target.fields, value, err))
	if s.onRefused == nil {
		err = connect.Rejected(err)
	}
	return cannotWrite(s.name, err)
}

func (s *tableSink[T]) Full() bool { return len(s.rows) >= fullBatch }

func (s *tableSink[T]) Prepare(context.Context, connect.BatchID) (batch, error) {
	if len(s.rows) == 0 {
		return batch{}, nil
	}
	b := batch{Columns: s.target.columns, Rows: s.rows}
	s.rows, s.lastSize = nil, len(s.rows)
	return b, nil
}
