package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// largestPart is the most bytes of rows in one statement, unless a single row has more.
const largestPart = 1 << 20

// A loader is the statement that stores rows of some columns. It is a COPY where that is possible,
// and otherwise an INSERT that has an array of text for each column as its parameters.
type loader struct {
	sql    string
	arrays int // 0 for COPY
}

// loader takes the columns from a batch, which may be from before the stream or the table changed.
func (t *target) loader(names []string) (loader, error) {
	columns := make([]*column, len(names))
	for i, name := range names {
		if columns[i] = t.table.column(name); columns[i] == nil {
			return loader{}, fmt.Errorf("the checkpoint has rows with the column %s, which the table has no more; add it again until they are stored", quote(name))
		}
	}
	for _, name := range t.key {
		if !slices.Contains(names, name) {
			return loader{}, fmt.Errorf("the checkpoint has rows without the column %s of the key; keep the key as it was until they are stored", quote(name))
		}
	}
	if t.table.takesCopy && len(t.key) == 0 {
		return loader{sql: fmt.Sprintf("COPY %s (%s) FROM STDIN", t.table.name, quoteAll(names))}, nil
	}
	return t.inserter(names, columns), nil
}

func (t *target) inserter(names []string, columns []*column) loader {
	var arrays, aliases, values, key, updates []string
	for i, c := range columns {
		arrays = append(arrays, fmt.Sprintf("$%d::text[]", i+1))
		aliases = append(aliases, fmt.Sprint("c", i+1))
		values = append(values, aliases[i]+"::"+c.baseType) // a cast to varchar(n) would cut a text short
		if slices.Contains(t.key, c.name) {
			key = append(key, values[i])
		} else {
			updates = append(updates, quote(c.name)+" = excluded."+quote(c.name))
		}
	}
	distinct, rest := "", ""
	if len(key) > 0 {
		// A statement may change a row only once, so it takes the last of each key. As in a unique
		// index, a key with a NULL equals no other.
		group := fmt.Sprintf("%s, CASE WHEN %s IS NULL THEN n END", strings.Join(key, ", "), strings.Join(key, " IS NULL OR "))
		action := "NOTHING"
		if len(updates) > 0 {
			action = "UPDATE SET " + strings.Join(updates, ", ")
		}
		distinct = fmt.Sprintf("DISTINCT ON (%s) ", group)
		rest = fmt.Sprintf(" ORDER BY %s, n DESC ON CONFLICT (%s) DO %s", group, quoteAll(t.key), action)
	}
	for i, value := range values {
		values[i] = fmt.Sprintf("%s AS v%d", value, i+1) // or ORDER BY could take a type's name for a column's
	}
	return loader{arrays: len(columns), sql: fmt.Sprintf(
		"INSERT INTO %s AS target (%s) OVERRIDING SYSTEM VALUE SELECT %s%s FROM unnest(%s) WITH ORDINALITY AS batch (%s, n)%s",
		t.table.name, quoteAll(names), distinct, strings.Join(values, ", "), strings.Join(arrays, ", "), strings.Join(aliases, ", "), rest)}
}

// check has the server plan the statement, which shows a missing index or permission.
func (l loader) check(ctx context.Context, tx pgx.Tx) error {
	l.sql = "EXPLAIN " + l.sql
	return l.run(ctx, tx.Conn().PgConn(), nil)
}

// all stores rows in order, and sorts them into those that were taken and those that were refused.
// Unless goOn is set, it stops at the first of these.
//
// The server does not always say which row is at fault. So a part that fails is halved, and the next
// after one that succeeds is twice as large. That takes a few statements for each halving, and one
// for each row if all are bad.
func (l loader) all(ctx context.Context, tx pgx.Tx, rows []byte, goOn bool) (taken [][]byte, refused []refusal, err error) {
	savepoint := "SAVEPOINT part"
	for size := largestPart; len(rows) > 0 && (goOn || len(refused) == 0); {
		if _, err := tx.Exec(ctx, savepoint); err != nil {
			return nil, nil, err
		}
		part, isOneRow := firstRows(rows, size)
		savepoint = "ROLLBACK TO part"
		switch err := l.run(ctx, tx.Conn().PgConn(), part); {
		case err == nil:
			taken, rows, size = append(taken, part), rows[len(part):], min(2*max(size, len(part)), largestPart)
			savepoint = "RELEASE part; SAVEPOINT part"
		case !isFaultOfRow(err):
			return nil, nil, err
		case isOneRow:
			refused, rows = append(refused, refusal{part, err}), rows[len(part):]
		default:
			size = len(part) / 2
		}
	}
	return taken, refused, nil
}

// firstRows returns the rows that fit in size, and at least one.
func firstRows(rows []byte, size int) (part []byte, isOneRow bool) {
	first := bytes.IndexByte(rows, '\n')
	last := max(first, bytes.LastIndexByte(rows[:min(size, len(rows))], '\n'))
	return rows[:last+1], last == first
}

func (l loader) run(ctx context.Context, conn *pgconn.PgConn, rows []byte) (err error) {
	if l.arrays == 0 {
		_, err = conn.CopyFrom(ctx, bytes.NewReader(rows), l.sql)
	} else {
		_, err = conn.ExecParams(ctx, l.sql, textArrays(rows, l.arrays), nil, []int16{pgtype.BinaryFormatCode}, nil).Close()
	}
	return err
}

// textArrays returns each column of the rows as a text[] in the binary format.
func textArrays(rows []byte, columns int) [][]byte {
	const dimensions, mayHaveNulls, firstIndex, null = 1, 1, 1, math.MaxUint32
	var header []byte
	for _, word := range []uint32{dimensions, mayHaveNulls, pgtype.TextOID, uint32(bytes.Count(rows, []byte("\n"))), firstIndex} {
		header = binary.BigEndian.AppendUint32(header, word)
	}
	arrays := slices.Repeat([][]byte{slices.Clip(header)}, columns)
	for row := range bytes.Lines(rows) {
		for i, cell := range cells(row) {
			if arrays[i] = binary.BigEndian.AppendUint32(arrays[i], null); !isNull(cell) {
				start := len(arrays[i])
				arrays[i] = appendUnescaped(arrays[i], cell)
				binary.BigEndian.PutUint32(arrays[i][start-4:], uint32(len(arrays[i])-start))
			}
		}
	}
	return arrays
}
