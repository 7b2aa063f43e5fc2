package postgres

import (
	"context"
	"errors"
	"slices"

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

// A column is one of a table's, or of a query's result.
type column struct {
	name     string
	typeOID  uint32
	modifier int32 // the type's length or precision, or -1

	// readTypes finds these.
	declared string // the type, as errors show it
	baseType string // as SQL, with no domain, length or precision
	baseOID  uint32 // of the elements, for an array
	family   family // likewise
	isArray  bool

	// Only a table's columns have these.
	isGenerated bool
	needsValue  bool
}

// unprepared sends values apart from the SQL whatever the pool's mode, and leaves no prepared statement behind.
const unprepared = pgx.QueryExecModeExec

// described is like unprepared, but lets the server say what types the arguments have.
const described = pgx.QueryExecModeDescribeExec

const selectTable = `SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p', 'v'),
  c.relkind IN ('r', 'p') AND NOT c.relhasrules AND NOT row_security_active(c.oid),
  EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 7 = 7) -- BEFORE INSERT, FOR EACH ROW
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass($1)`

const selectColumns = `SELECT attname, atttypid, atttypmod, attgenerated <> '',
  (attnotnull OR typnotnull) AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

// selectTypes looks through domains, then through an array, and then through its elements' domains.
const selectTypes = `WITH RECURSIVE step (place, depth, declared, type, array_type) AS (
  SELECT place, 0, format_type(type, modifier), type, NULL::oid FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY wanted (type, modifier, place)
  UNION ALL
  SELECT place, depth + 1, declared, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN array_type ELSE type END
  FROM step JOIN pg_type t ON t.oid = type WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0 AND array_type IS NULL
)
SELECT DISTINCT ON (place) place - 1, declared, format_type(coalesce(array_type, type), -1), type, array_type IS NOT NULL
FROM step ORDER BY place, depth DESC`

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
		return &c, row.Scan(&c.name, &c.typeOID, &c.modifier, &c.isGenerated, &c.needsValue)
	})
	if err != nil {
		return err
	}
	return readTypes(ctx, tx, t.columns)
}

func readTypes(ctx context.Context, tx pgx.Tx, columns []*column) error {
	types, modifiers := make([]uint32, len(columns)), make([]int32, len(columns))
	for i, c := range columns {
		types[i], modifiers[i] = c.typeOID, c.modifier
	}
	var i int
	var found column
	rows, _ := tx.Query(ctx, selectTypes, described, types, modifiers)
	_, err := pgx.ForEachRow(rows, []any{&i, &found.declared, &found.baseType, &found.baseOID, &found.isArray}, func() error {
		c := columns[i]
		c.declared, c.baseType, c.baseOID, c.isArray, c.family = found.declared, found.baseType, found.baseOID, found.isArray, families[found.baseOID]
		return nil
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

func columnNames(columns []*column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}
