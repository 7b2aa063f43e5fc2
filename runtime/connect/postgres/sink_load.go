package postgres

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// largestPart is the most bytes of rows in one statement, unless a single row has more.
const largestPart = 1 << 20

// A method is a way to send rows, and the first is the fastest.
type method uint8

const (
	byBinaryCopy method = iota
	byTextCopy          // for columns that cannot read their cells as they are
	byInsert            // with an array of text for each column, where COPY cannot do the job
)

// A loader is the statement that stores rows of some columns.
type loader struct {
	sql     string
	method  method
	columns []batchColumn
}

// loader takes the columns of a batch, which may be from before the stream or the table changed.
func (t *target) loader(columns []batchColumn) (loader, error) {
	names, isBinary := namesOf(columns), true
	for _, stored := range columns {
		c := t.table.column(stored.Name)
		if c == nil {
			return loader{}, fmt.Errorf("the checkpoint has rows with the column %s, which the table has no more; add it again until they are stored", quote(stored.Name))
		}
		isBinary = isBinary && c.form() == stored.Form
	}
	for _, name := range t.key {
		if !slices.Contains(names, name) {
			return loader{}, fmt.Errorf("the checkpoint has rows without the column %s of the key; keep the key as it was until they are stored", quote(name))
		}
	}
	switch copySQL := fmt.Sprintf("COPY %s (%s) FROM STDIN", t.table.name, quoteAll(names)); {
	case !t.table.takesCopy || len(t.key) > 0:
		return loader{t.insertSQL(names), byInsert, columns}, nil
	case isBinary:
		return loader{copySQL + " (FORMAT binary)", byBinaryCopy, columns}, nil
	default:
		return loader{copySQL, byTextCopy, columns}, nil
	}
}

func (t *target) insertSQL(names []string) string {
	var arrays, aliases, values, key, updates []string
	for i, name := range names {
		c := t.table.column(name)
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
	return fmt.Sprintf(
		"INSERT INTO %s AS target (%s) OVERRIDING SYSTEM VALUE SELECT %s%s FROM unnest(%s) WITH ORDINALITY AS batch (%s, n)%s",
		t.table.name, quoteAll(names), distinct, strings.Join(values, ", "), strings.Join(arrays, ", "), strings.Join(aliases, ", "), rest)
}

// all stores rows in order, and sorts them into those that were taken and those that were refused.
// Unless goOn is set, it stops at the first of these. It calls heard before each part.
//
// The server does not always say which row is at fault. So a part that fails is halved, and the next
// after one that succeeds is twice as large. That takes a few statements for each halving, and one
// for each row if all are bad.
func (l loader) all(ctx context.Context, tx pgx.Tx, rows []byte, goOn bool, heard func()) (taken [][]byte, refused []*RefusedRow, err error) {
	savepoint := "SAVEPOINT part"
	for size := largestPart; len(rows) > 0 && (goOn || len(refused) == 0); {
		if _, err := tx.Exec(ctx, savepoint); err != nil {
			return nil, nil, err
		}
		heard()
		part, count := firstRows(rows, size)
		savepoint = "ROLLBACK TO part"
		switch err := l.run(ctx, tx.Conn().PgConn(), part, count); {
		case err == nil:
			taken, rows, size = append(taken, part), rows[len(part):], min(2*max(size, len(part)), largestPart)
			savepoint = "RELEASE part; SAVEPOINT part"
		case !isFaultOfRow(err):
			return nil, nil, err
		case count == 1:
			refused, rows = append(refused, refusedRow(l.columns, part, err)), rows[len(part):]
		default:
			size = len(part) / 2
		}
	}
	return taken, refused, nil
}

// binaryHeader has COPY's signature, no flags and no extension.
const binaryHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"

func (l loader) run(ctx context.Context, conn *pgconn.PgConn, rows []byte, count int) (err error) {
	switch l.method {
	case byBinaryCopy:
		_, err = conn.CopyFrom(ctx, io.MultiReader(strings.NewReader(binaryHeader), bytes.NewReader(rows)), l.sql)
	case byTextCopy:
		_, err = conn.CopyFrom(ctx, bytes.NewReader(l.copyText(rows)), l.sql)
	case byInsert:
		_, err = conn.ExecParams(ctx, l.sql, l.textArrays(rows, count), nil, []int16{pgtype.BinaryFormatCode}, nil).Close()
	}
	return err
}

// escapeLetters has what follows a backslash for a byte in COPY's text format, or 0 for a plain one.
var escapeLetters = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func (l loader) copyText(rows []byte) []byte {
	lines := make([]byte, 0, 2*len(rows))
	var text []byte
	for i, cell := range cells(rows) {
		if cell == nil {
			lines = append(lines, `\N`...)
		} else {
			text = l.columns[i].Form.appendText(text[:0], cell)
			lines = appendEscaped(lines, text)
		}
		if lines = append(lines, '\t'); i == len(l.columns)-1 {
			lines[len(lines)-1] = '\n'
		}
	}
	return lines
}

func appendEscaped(dst, text []byte) []byte {
	for _, b := range text {
		if letter := escapeLetters[b]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// textArrays returns each column of the rows as a text[] in the binary format.
func (l loader) textArrays(rows []byte, count int) [][]byte {
	const dimensions, mayHaveNulls, firstIndex = 1, 1, 1
	var header []byte
	for _, word := range []uint32{dimensions, mayHaveNulls, pgtype.TextOID, uint32(count), firstIndex} {
		header = bigEndian.AppendUint32(header, word)
	}
	arrays := slices.Repeat([][]byte{slices.Clip(header)}, len(l.columns))
	for i, cell := range cells(rows) {
		array, start := beginCell(arrays[i])
		if cell != nil {
			array = l.columns[i].Form.appendText(array, cell)
			endCell(array, start)
		}
		arrays[i] = array
	}
	return arrays
}
