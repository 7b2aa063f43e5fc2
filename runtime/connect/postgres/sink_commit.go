package postgres

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A batch is stored in one transaction, which first claims it in the commit table. That has a mark
// for each lineage and task: the epoch and the checkpoint of the last batch that was stored. A
// claim raises the mark to the batch's, and fails if it is there or higher.
//
// Invariants:
//
//  1. A batch's rows and its mark are committed together, and durably, or not at all.
//  2. A mark never falls, and a transaction that has claimed holds the mark's row lock to its end.
//  3. Nobody claims a batch until all earlier ones of its task and epoch are stored. They come in
//     order, and Commit succeeds only once its batch is stored.
//  4. Nobody claims a batch of an epoch until all that the epoch restored are stored, whichever task
//     they are from. The batch is in a complete checkpoint, for which every task has prepared, and
//     a task commits its share of the restored batches before it prepares.
//
// By 1 and 2, a batch is stored at most once, whoever tries: a successor, a predecessor that wakes
// at any time, or a task whose COMMIT got no answer. The second claim waits for the first to end,
// and under READ COMMITTED it then sees the mark that is left. By 3 and 4, a claim fails only for a
// batch that is stored, so none is lost. They also order the rows of a key. Within an epoch these
// come from one task, and a rescale, which moves the key, begins a new epoch.
//
// Going back to an older checkpoint begins a higher epoch too, so its new batches are above every
// mark although their checkpoint ids were used before. A start afresh or from a savepoint, another job
// and another sink each have another lineage. A mark from a later epoch than a sink's own is an error: the sink is a
// predecessor, or would take its batches for stored because a clock went back.

// closeTimeout bounds the tidying up that an abort waits for.
const closeTimeout = time.Second

func (s *tableSink[T]) Begin(ctx context.Context) error {
	err := s.session.change(ctx, s.commits.name, s.commits.begin)
	if errors.Is(err, errMadeMeanwhile) {
		err = s.session.change(ctx, s.commits.name, s.commits.begin)
	}
	return cannotWrite(s.name, err)
}

// A leftover is a batch less the rows that the handler has taken, so that a retry does not repeat them.
type leftover struct {
	id      connect.BatchID
	rows    []byte
	refused []*RefusedRow // which the handler has yet to take, and which are not in rows
}

var errRefusals = errors.New("some rows are refused")

// Commit rolls back a transaction that meets refused rows, and tries again without them. So the
// handler runs with no connection or lock held, and has had a row before the batch counts as stored.
func (s *tableSink[T]) Commit(ctx context.Context, b connect.Batch[batch]) error {
	if len(b.Value.Rows) == 0 {
		return nil
	}
	if s.unstored == nil || s.unstored.id != b.BatchID {
		s.unstored = &leftover{id: b.BatchID, rows: b.Value.Rows}
	}
	for left := s.unstored; ; {
		for ; len(left.refused) > 0; left.refused = left.refused[1:] {
			if err := s.refuse(ctx, left.refused[0]); err != nil {
				return cannotWrite(s.name, err)
			}
		}
		store := func(ctx context.Context, tx pgx.Tx) error { return s.store(ctx, tx, b.Value.Columns, left) }
		switch err := s.session.change(ctx, s.commits.name, store); {
		case err == nil:
			s.unstored = nil
			return nil
		case !errors.Is(err, errRefusals):
			return cannotWrite(s.name, err)
		}
	}
}

func (s *tableSink[T]) store(ctx context.Context, tx pgx.Tx, columns []batchColumn, left *leftover) error {
	if claimed, err := s.commits.claim(ctx, tx, left.id); err != nil || !claimed {
		return err
	}
	load, err := s.target.loader(columns)
	if err != nil {
		return err
	}
	taken, refused, err := load.all(ctx, tx, left.rows, s.onRefused != nil, s.session.heard)
	if err != nil || len(refused) == 0 {
		return err
	}
	left.rows, left.refused = bytes.Join(taken, nil), refused
	return errRefusals
}

// Close fails for nothing, since a mark that stays expires.
func (s *tableSink[T]) Close() error {
	if s.commits.temporary && s.commits.hasClaimed {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = s.session.transact(ctx, s.commits.forget)
	}
	return nil
}
