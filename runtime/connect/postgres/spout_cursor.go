package postgres

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// A page has about pageBytes, going by the one before it, and at most four times the rows of that.
	firstPageRows = 16
	mostPageRows  = 4096
	pageBytes     = 4 << 20

	// A cursor is given up if it is not read for leastPatience, or for as long as its first page took if that
	// is longer. So running the query again never takes longer than the stall that was its cause.
	leastPatience = time.Second

	// readerName marks the transactions of spouts, which write nothing, so that none waits for another's.
	readerName = "topoc reader"
)

// beginReading leaves alone the settings that a query's meaning may depend on, such as TimeZone.
const beginReading = `BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL extra_float_digits = 3;
SET LOCAL application_name = '` + readerName + `'`

// readOnce runs work in a transaction of its own. The error is from [cause].
func readOnce(ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) error) error {
	return cause(pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginReading}, work))
}

// declareCursor checks permissions, and reads no row.
func declareCursor(ctx context.Context, tx pgx.Tx, sql string, args []any) error {
	_, err := tx.Exec(ctx, "DECLARE topoc_rows NO SCROLL CURSOR FOR "+sql, append([]any{described}, args...)...)
	return err
}

// A cursor reads a query in pages. It holds a connection and a transaction until it is closed.
type cursor struct {
	began    time.Time
	patience time.Duration
	pageRows int

	mu    sync.Mutex
	tx    pgx.Tx // nil once it is closed
	timer *time.Timer
}

func openCursor(ctx context.Context, pool *pgxpool.Pool, declare func(pgx.Tx) error) (*cursor, error) {
	tx, err := pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginReading})
	if err != nil {
		return nil, err
	}
	c := &cursor{tx: tx, began: time.Now(), pageRows: firstPageRows}
	if err := declare(tx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// claim reports whether the cursor, which may be nil, is open. If so, it stays that way.
func (c *cursor) claim() bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tx != nil && (c.timer == nil || c.timer.Stop())
}

// closeIfUnclaimed frees the connection, unless claim is called soon.
func (c *cursor) closeIfUnclaimed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer = time.AfterFunc(c.patience, c.close)
}

// fetch gives each row of a page in the binary format, with nil for NULL. The values last for the call.
func (c *cursor) fetch(ctx context.Context, each func(values [][]byte)) (isLast bool, err error) {
	rows, err := c.tx.Query(ctx, "FETCH "+strconv.Itoa(c.pageRows)+" FROM topoc_rows", described, pgx.QueryResultFormats{pgx.BinaryFormatCode})
	if err != nil {
		return false, err
	}
	defer rows.Close()
	count, size := 0, 1
	for ; rows.Next(); count++ {
		for _, value := range rows.RawValues() {
			size += len(value)
		}
		each(rows.RawValues())
	}
	if c.patience == 0 {
		c.patience = max(leastPatience, time.Since(c.began))
	}
	isLast = count < c.pageRows
	c.pageRows = max(1, min(4*count, mostPageRows, pageBytes/(size/max(count, 1)+1)))
	return isLast, rows.Err()
}

func (c *cursor) close() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.tx != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = c.tx.Rollback(ctx) // if that fails, pgx closes the connection
		c.tx = nil
	}
}
