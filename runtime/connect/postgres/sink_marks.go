package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/runtime/connect"
)

const defaultCommitTable = "topoc_commits"

// The statements on the commit table, whose name is %s.
const (
	createCommits = `CREATE TABLE %s (lineage text, task integer, epoch bigint NOT NULL, checkpoint bigint NOT NULL, ` +
		`expires timestamptz, PRIMARY KEY (lineage, task));`
	raiseMark = `INSERT INTO %s AS mark (lineage, task, epoch, checkpoint, expires)
VALUES ($1, $2, $3, $4, CASE WHEN $5 THEN now() + interval '1 day' END)
ON CONFLICT (lineage, task) DO UPDATE SET epoch = excluded.epoch, checkpoint = excluded.checkpoint, expires = excluded.expires
WHERE (mark.epoch, mark.checkpoint) < (excluded.epoch, excluded.checkpoint)`
	findLaterEpoch = `SELECT EXISTS (SELECT FROM %s WHERE lineage = $1 AND epoch >= $2)`
	deleteExpired  = `DELETE FROM %s WHERE expires < now()`
	deleteLineage  = `DELETE FROM %s WHERE lineage = $1`
)

var (
	errMadeMeanwhile = errors.New("another task is making the commit table")
	errOvertaken     = errors.New("a later run of this job has written to it: a successor has taken over, or this machine's clock is behind")
)

// A commitTable is one sink's view of the table of marks, which sink_commit.go explains.
type commitTable struct {
	name    string // as SQL
	lineage string
	epoch   uint64
	// temporary says that there are no checkpoints. The lineage is then this sink's alone, and its
	// mark is only for a COMMIT that gets no answer. Close deletes it, and after a crash it expires.
	temporary  bool
	hasClaimed bool
	isExpected bool // to exist, since the checkpoint has rows
	log        *slog.Logger
}

func (c *commitTable) locate(ctx context.Context, tx pgx.Tx, name string, beside *table) error {
	if name == "" {
		c.name = pgx.Identifier{beside.schema, defaultCommitTable}.Sanitize()
		return nil
	}
	found, err := findTable(ctx, tx, name)
	if c.name = likeliestName(name); found != nil {
		c.name = found.name
	}
	return err
}

func (c *commitTable) sql(statement string) string { return fmt.Sprintf(statement, c.name) }

// begin makes the table if need be, and checks that it can be used, before any checkpoint relies on it.
func (c *commitTable) begin(ctx context.Context, tx pgx.Tx) error {
	if err := c.create(ctx, tx); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "EXPLAIN "+c.sql(raiseMark), unprepared, c.lineage, 0, 0, 0, false)
	if err == nil && c.temporary {
		_, err = tx.Exec(ctx, c.sql(deleteExpired))
	}
	switch code := codeOf(err); {
	case code == codeNoPrivilege:
		return fmt.Errorf("using the commit table: %w; grant SELECT, INSERT, UPDATE and DELETE on %s, or name another with postgres.CommitTable", err, c.name)
	case classOf(code) == "42":
		return fmt.Errorf("%s is not a commit table: %w; name another with postgres.CommitTable", c.name, err)
	case err != nil:
		return err
	}
	return c.refuseFrom(ctx, tx, c.epoch) // which has no complete checkpoint until this sink has begun
}

// create looks first, since even IF NOT EXISTS needs the permission to create.
func (c *commitTable) create(ctx context.Context, tx pgx.Tx) error {
	var exists bool
	if err := tx.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", unprepared, c.name).Scan(&exists); err != nil || exists {
		return err
	}
	_, err := tx.Exec(ctx, c.sql(createCommits))
	switch code := codeOf(err); {
	case slices.Contains([]string{"23505", "42P07", "42710"}, code): // by how far the other had got
		return fmt.Errorf("%w: %w", errMadeMeanwhile, err)
	case code == codeNoPrivilege:
		return fmt.Errorf("making the commit table: %w; name another with postgres.CommitTable, or make it, and grant SELECT, INSERT, UPDATE and DELETE on it: %s", err, c.sql(createCommits))
	case err != nil:
		return fmt.Errorf("making the commit table %s: %w", c.name, err)
	case c.isExpected:
		c.log.Warn("the commit table was missing, so the checkpoint's rows are stored even if they were before", "table", c.name)
	}
	return nil
}

// claim returns false if the batch is stored already.
func (c *commitTable) claim(ctx context.Context, tx pgx.Tx, id connect.BatchID) (bool, error) {
	c.hasClaimed = true
	raised, err := tx.Exec(ctx, c.sql(raiseMark), unprepared, id.Lineage, id.Task, id.Epoch, id.Checkpoint, c.temporary)
	if err != nil || raised.RowsAffected() > 0 {
		return err == nil, err
	}
	return false, c.refuseFrom(ctx, tx, c.epoch+1)
}

// refuseFrom fails if the lineage has a mark of that epoch or a later one.
func (c *commitTable) refuseFrom(ctx context.Context, tx pgx.Tx, epoch uint64) error {
	var found bool
	if err := tx.QueryRow(ctx, c.sql(findLaterEpoch), unprepared, c.lineage, epoch).Scan(&found); err != nil || !found {
		return err
	}
	return errOvertaken
}

func (c *commitTable) forget(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, c.sql(deleteLineage), unprepared, c.lineage)
	return err
}
