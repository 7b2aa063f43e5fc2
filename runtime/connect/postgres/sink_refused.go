package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// longestShownValue is how many characters of a value an error has.
const longestShownValue = 200

// A RefusedRow is a row that cannot be stored, for the handler of [OnRefused]. It has text and
// not a tuple, since it may come from a checkpoint of an earlier version of the job.
type RefusedRow struct {
	Columns []string
	// Values has a value for each column, as PostgreSQL reads it, or nil for NULL.
	Values []*string
	// Err says why. It is a [*pgconn.PgError] if the server has refused the row.
	Err error
}

// Error has the row, with long values cut short, and the cause.
func (r *RefusedRow) Error() string {
	shown := make([]string, len(r.Values))
	for i, value := range r.Values {
		if shown[i] = r.Columns[i] + "=NULL"; value != nil {
			shown[i] = fmt.Sprintf("%s=%.*q", r.Columns[i], longestShownValue, *value)
		}
	}
	return fmt.Sprintf("the row (%s) is refused: %v", strings.Join(shown, ", "), r.Err)
}

// Unwrap returns Err.
func (r *RefusedRow) Unwrap() error { return r.Err }

// refusedTuple is for a tuple that did not get into a batch.
func refusedTuple(fields []field, tuple record.Value, err error) *RefusedRow {
	r := &RefusedRow{Values: make([]*string, len(fields)), Err: err}
	for i, f := range fields {
		r.Columns = append(r.Columns, f.column.name)
		if v, present := tuple.Field(i).Open(); present {
			text, _ := f.appendText(nil, v) // it fails with err, or for a later field
			r.Values[i] = new(string(text))
		}
	}
	return r
}

func refusedRow(columns []batchColumn, row []byte, err error) *RefusedRow {
	r := &RefusedRow{Columns: namesOf(columns), Values: make([]*string, len(columns)), Err: err}
	for i, cell := range cells(row) {
		if cell != nil {
			r.Values[i] = new(string(columns[i].Form.appendText(nil, cell)))
		}
	}
	return r
}

// refuse returns nil if the handler has taken the row.
func (s *tableSink[T]) refuse(ctx context.Context, row *RefusedRow) error {
	if s.onRefused == nil {
		return fmt.Errorf("%w; to go on without such rows, give the sink a handler with postgres.OnRefused", row)
	}
	if err := s.onRefused(ctx, row); err != nil {
		return fmt.Errorf("the handler of postgres.OnRefused: %w", err)
	}
	return nil
}

// notOfRows has the classes of SQLSTATE that every row would get: from a dropped table, a broken
// trigger or a failing disk. The others cannot be listed, since a trigger can raise any code.
var notOfRows = []string{"0A", "25", "26", "28", "2D", "2F", "38", "39", "3B", "3D", "3F", "42", "55", "57", "58", "72", "F0", "HV", "XX"}

// isFaultOfRow reports whether a statement that failed with err could succeed without some of its rows.
func isFaultOfRow(err error) bool {
	answer, ok := errors.AsType[*pgconn.PgError](err)
	if _, mayPass := explain(err); !ok || mayPass {
		return false
	}
	switch {
	case answer.Routine == "exec_stmt_raise", answer.Routine == "ExecWithCheckOptions": // a trigger's RAISE, and row security
		return true
	case answer.Code == "42601": // a syntax error, which tsvector and ltree also give for a value
		return answer.Routine != "scanner_yyerror"
	}
	return !slices.Contains(notOfRows, classOf(answer.Code))
}
