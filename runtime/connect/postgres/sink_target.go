package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// A target is a table, with the column of each field of the stream.
type target struct {
	table   *table
	fields  []field
	columns []batchColumn // for each field
	key     []string      // the names of Upsert's columns
}

// openTarget checks all that can be checked without a row.
func openTarget(ctx context.Context, tx pgx.Tx, name string, fields []record.Node, key []string) (*target, error) {
	keyFields, err := findKey(fields, key)
	if err != nil {
		return nil, err
	}
	found, err := findTable(ctx, tx, name)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, misfit("it does not exist", likeliestName(name), fields, keyFields)
	case !found.isLocal:
		return nil, errors.New("it is neither a table of this database nor a view")
	}
	if err := found.readColumns(ctx, tx); err != nil {
		return nil, err
	}
	t := &target{table: found}
	if faults := t.place(fields); len(faults) > 0 {
		return nil, misfit(strings.Join(faults, "; "), found.name, fields, keyFields)
	}
	for _, i := range keyFields {
		t.key = append(t.key, t.columns[i].Name)
	}
	fault, err := t.checkStatement(ctx, tx)
	if fault != "" {
		return nil, misfit(fault, found.name, fields, keyFields)
	}
	return t, err
}

// findKey returns the indexes of the key's fields.
func findKey(fields []record.Node, key []string) (indexes []int, err error) {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	for _, name := range key {
		switch i := findName(names, name); {
		case i < 0:
			return nil, fmt.Errorf("postgres.Upsert: the stream has no field %s; it has %s", quote(name), quoteAll(names))
		case slices.Contains(indexes, i):
			return nil, fmt.Errorf("postgres.Upsert has the field %s twice", names[i])
		default:
			indexes = append(indexes, i)
		}
	}
	return indexes, nil
}

// place gives each field its column, and returns all that is wrong with them.
func (t *target) place(fields []record.Node) (faults []string) {
	names := columnNames(t.table.columns)
	for _, f := range fields {
		i := findName(names, f.Name)
		if i < 0 {
			faults = append(faults, fmt.Sprintf("it has no column %s", quote(f.Name)))
			continue
		}
		c := t.table.columns[i]
		switch other := slices.Index(namesOf(t.columns), c.name); {
		case other >= 0:
			faults = append(faults, fmt.Sprintf("the fields %s and %s would both go to the column %s", t.fields[other].Name, f.Name, quote(c.name)))
		case c.isGenerated:
			faults = append(faults, fmt.Sprintf("the column %s is generated, and cannot take the field %s", quote(c.name), f.Name))
		case !fits(f, c):
			faults = append(faults, wrongType(f, c))
		}
		placed := newField(f, c)
		t.fields, t.columns = append(t.fields, placed), append(t.columns, batchColumn{c.name, placed.form})
	}
	for _, c := range t.table.columns {
		if c.needsValue && !t.table.mayFill && !slices.Contains(namesOf(t.columns), c.name) {
			faults = append(faults, fmt.Sprintf("the column %s is NOT NULL, and has neither a default nor a field", quote(c.name)))
		}
	}
	return faults
}

// checkStatement returns a fault that another table would not have, or an error.
func (t *target) checkStatement(ctx context.Context, tx pgx.Tx) (fault string, err error) {
	const noSuchIndex = "42P10"
	explain := loader{"EXPLAIN " + t.insertSQL(namesOf(t.columns)), byInsert, t.columns} // which shows a missing index or permission
	switch err := explain.run(ctx, tx.Conn().PgConn(), nil, 0); {
	case codeOf(err) == noSuchIndex:
		return fmt.Sprintf("postgres.Upsert needs a primary key or a unique index on just (%s), and it has none", quoteAll(t.key)), nil
	case err != nil || len(t.key) == 0:
		return "", err
	}
	if is, err := t.table.isDeferrable(ctx, tx, t.key); err != nil || !is {
		return "", err
	}
	return fmt.Sprintf("postgres.Upsert cannot use the unique constraint on (%s), which is deferrable", quoteAll(t.key)), nil
}

// misfit ends with a statement that can be run as it is, on one line so that it survives a log.
func misfit(fault, table string, fields []record.Node, key []int) error {
	var clauses, keyNames []string
	for _, f := range fields {
		clause := quote(f.Name) + " " + bestType(f)
		if !f.Optional {
			clause += " NOT NULL"
		}
		clauses = append(clauses, clause)
	}
	for _, i := range key {
		keyNames = append(keyNames, fields[i].Name)
	}
	if len(key) > 0 {
		clauses = append(clauses, "PRIMARY KEY ("+quoteAll(keyNames)+")")
	}
	return fmt.Errorf("%s; this table would fit: CREATE TABLE %s (%s);", fault, table, strings.Join(clauses, ", "))
}
