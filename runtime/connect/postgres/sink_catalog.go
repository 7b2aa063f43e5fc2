package postgres

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

// A table is what the server's catalog says of one, or of a view.
type table struct {
	oid       uint32
	schema    string
	name      string // as SQL, with the schema
	isLocal   bool   // a table or a view, and not a foreign table, an index or the like
	takesCopy bool   // COPY refuses views and row security, and ignores rules
	mayFill   bool   // a trigger may give values to columns
	columns   []*column
}

type column struct {
	name     string
	declared string // the type
	baseType string // that, as SQL, with no domain, length or precision
	family   family // of the elements, for an array
	isArray  bool
	form     form // that it reads as it is, if any

	isGenerated bool
	needsValue  bool
}

const selectTable = `SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p', 'v'),
  c.relkind IN ('r', 'p') AND NOT c.relhasrules AND NOT row_security_active(c.oid),
  EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 7 = 7) -- BEFORE INSERT, FOR EACH ROW
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass($1)`

// selectColumns looks through domains, then through an array, and then through its elements' domains.
const selectColumns = `WITH RECURSIVE step (attnum, type, array_type) AS (
  SELECT attnum, atttypid, NULL::oid FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN array_type ELSE type END
  FROM step JOIN pg_type t ON t.oid = type WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0 AND array_type IS NULL
)
SELECT attname, format_type(atttypid, atttypmod), format_type(coalesce(array_type, type), -1), type, array_type IS NOT NULL,
  attgenerated <> '', (attnotnull OR own.typnotnull) AND NOT atthasdef AND attidentity = '' AND own.typdefault IS NULL
FROM step JOIN pg_attribute USING (attnum) JOIN pg_type own ON own.oid = atttypid JOIN pg_type t ON t.oid = type
WHERE attrelid = $1 AND t.typtype <> 'd' AND NOT (t.typcategory = 'A' AND t.typelem <> 0 AND array_type IS NULL)
ORDER BY attnum`

const selectDeferrable = `SELECT EXISTS (
  SELECT FROM pg_constraint, LATERAL (SELECT array_agg(attname::text) FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)) k (names)
  WHERE conrelid = $1 AND contype IN ('p', 'u') AND condeferrable AND names @> $2 AND names <@ $2)`

// findTable returns nil if there is none. It leaves the columns out.
func findTable(ctx context.Context, tx pgx.Tx, name string) (*table, error) {
	for _, reading := range readings(name) {
		var t table
		err := tx.QueryRow(ctx, selectTable, unprepared, reading.Sanitize()).Scan(&t.oid, &t.schema, &t.name, &t.isLocal, &t.takesCopy, &t.mayFill)
		if err == nil {
			t.name = pgx.Identifier{t.schema, t.name}.Sanitize()
			return &t, nil
		}
		if !errors.Is(err, pgx.ErrNoRows) {
			return nil, err
		}
	}
	return nil, nil
}

func (t *table) readColumns(ctx context.Context, tx pgx.Tx) error {
	rows, err := tx.Query(ctx, selectColumns, unprepared, t.oid)
	if err != nil {
		return err
	}
	t.columns, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*column, error) {
		var c column
		var typeOID uint32
		err := row.Scan(&c.name, &c.declared, &c.baseType, &typeOID, &c.isArray, &c.isGenerated, &c.needsValue)
		if c.family = families[typeOID]; !c.isArray {
			c.form = forms[typeOID]
		}
		return &c, err
	})
	return err
}

// isDeferrable reports whether the columns have a constraint that ON CONFLICT would refuse, though only once it has a row.
func (t *table) isDeferrable(ctx context.Context, tx pgx.Tx, key []string) (is bool, err error) {
	err = tx.QueryRow(ctx, selectDeferrable, unprepared, t.oid, key).Scan(&is)
	return is, err
}

func (t *table) column(name string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.name == name }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func isName(name string) bool { return name != "" && checkText([]byte(name)) == nil }

var qualifiedName = regexp.MustCompile(`^(?:("(?:[^"]|"")+"|[^".]+)\.)?("(?:[^"]|"")+"|[^.]+)$`)

// readings returns what a table's name may mean, the most literal first.
func readings(name string) []pgx.Identifier {
	exact, folded := parseName(name)
	return slices.CompactFunc([]pgx.Identifier{{name}, exact, folded}, slices.Equal)
}

// parseName returns the schema, if there is one, and the table: as they are, and as SQL reads
// them, in lower case unless they are quoted.
func parseName(name string) (exact, folded pgx.Identifier) {
	match := qualifiedName.FindStringSubmatch(name)
	if match == nil {
		return pgx.Identifier{name}, pgx.Identifier{name}
	}
	for _, part := range match[1:] {
		if len(part) > 2 && part[0] == '"' && part[len(part)-1] == '"' {
			part = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
			exact, folded = append(exact, part), append(folded, part)
		} else if part != "" {
			exact, folded = append(exact, part), append(folded, strings.ToLower(part))
		}
	}
	return exact, folded
}

// likeliestName is the SQL for the name of a table that is yet to be made.
func likeliestName(name string) string {
	exact, _ := parseName(name)
	return exact.Sanitize()
}

// clipped is the name that the server gives to a column that is declared with this one.
func clipped(name string) string {
	const longestName = 63
	end := min(len(name), longestName)
	for end < len(name) && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
