package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// A plan writes a spout's SQL, and reads the rows that it gives. It is for one goroutine.
type plan struct {
	from    string // a table, or a query in brackets
	args    []any  // the query's
	columns []*column
	fields  []fieldReader

	key      []*column
	keyNames []string
	isUnique bool     // a constraint says that the key is
	nullable []string // the key's columns that have to be checked

	following *following // nil for a query
}

func planQuery(ctx context.Context, tx pgx.Tx, sql string, fields []record.Node, o readOptions) (*plan, error) {
	p := &plan{from: "(" + strings.TrimRight(sql, "; \t\r\n") + "\n)", args: o.args} // a comment may end the last line
	if err := p.findColumns(ctx, tx, fields, o.optional); err != nil {
		return nil, err
	}
	err := p.addKey(o.key...)
	p.nullable = p.keyNames
	return p, err
}

// findColumns gives each field its column. It needs no permission for those that are not read.
func (p *plan) findColumns(ctx context.Context, tx pgx.Tx, fields []record.Node, optional []string) error {
	statement, err := tx.Conn().PgConn().Prepare(ctx, "", "SELECT * FROM "+p.from+" q", nil)
	if err != nil {
		return err
	}
	if len(statement.ParamOIDs) != len(p.args) {
		return fmt.Errorf("it takes %d arguments, and postgres.Args gives %d", len(statement.ParamOIDs), len(p.args))
	}
	for _, f := range statement.Fields {
		p.columns = append(p.columns, &column{name: f.Name, typeOID: f.DataTypeOID, modifier: f.TypeModifier})
	}
	if err := readTypes(ctx, tx, p.columns); err != nil {
		return err
	}
	return p.placeFields(fields, optional)
}

func (p *plan) placeFields(fields []record.Node, optional []string) error {
	var faults []string
	for _, f := range fields {
		switch c, err := p.findColumn(f.Name); {
		case err != nil && findName(optional, f.Name) >= 0:
		case err != nil:
			faults = append(faults, fmt.Sprintf("%v; allow that with postgres.Optional(%q)", err, f.Name))
		case !canRead(f, c):
			faults = append(faults, wrongType(f, c))
		default:
			p.fields = append(p.fields, newFieldReader(f, c))
		}
	}
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

func (p *plan) findColumn(name string) (*column, error) {
	names := columnNames(p.columns)
	i := findName(names, name)
	if i < 0 {
		return nil, fmt.Errorf("it has no column %s among %.400s", quote(name), quoteAll(names))
	}
	return p.columns[i], nil
}

func (p *plan) addKey(names ...string) error {
	for _, name := range names {
		c, err := p.findColumn(name)
		if err != nil {
			return fmt.Errorf("postgres.Key: %w", err)
		}
		if !slices.Contains(p.keyNames, c.name) {
			p.key, p.keyNames = append(p.key, c), append(p.keyNames, c.name)
		}
	}
	return nil
}

// checkPosition allows a key that has gained columns. No row of the position's own key is left to read.
func (p *plan) checkPosition(at position) error {
	switch {
	case len(p.key) == 0 && at.Rows > 0:
		return fmt.Errorf("the connection was lost after %d rows, and without postgres.Key a query cannot go on from there", at.Rows)
	case len(at.Columns) > len(p.key) || !slices.Equal(at.Columns, p.keyNames[:len(at.Columns)]):
		return connect.CannotResume(fmt.Errorf("it has been read in the order of (%s), and cannot go on in that of (%s); change that back",
			quoteAll(at.Columns), quoteAll(p.keyNames)))
	}
	return nil
}

// keyText returns SQL for a text that gives the same value back under any DateStyle and TimeZone.
func keyText(c *column, value string) string {
	if c.isTime() && !c.isArray {
		return "to_json(" + value + ") #>> '{}'"
	}
	return value + "::text"
}

func (p *plan) selectKey() (list []string) {
	for _, c := range p.key {
		list = append(list, keyText(c, c.sql()))
	}
	return list
}

// keyColumns returns the first n as SQL, each with a suffix.
func (p *plan) keyColumns(n int, suffix string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = p.key[i].sql() + suffix
	}
	return strings.Join(list, ", ")
}

// sql has the alias, or ORDER BY would prefer an output column of that name.
func (c *column) sql() string { return "q." + quote(c.name) }

// between returns the condition for the rows after a key and up to a horizon, and all arguments. Either may be missing.
func (p *plan) between(after []string, horizon *string) (condition string, args []any) {
	args = slices.Clone(p.args)
	parameter := func(value string) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	condition = "true"
	if len(after) > 0 {
		var values []string
		for _, value := range after {
			values = append(values, parameter(value))
		}
		condition = "(" + p.keyColumns(len(after), "") + ") > (" + strings.Join(values, ", ") + ")"
	}
	if horizon != nil {
		condition += " AND " + p.key[0].sql() + " <= " + parameter(*horizon)
	}
	return condition, args
}

// selectRows returns a query for whether a row's key is repeated, the key, and the fields.
func (p *plan) selectRows(after []string, horizon *string) (sql string, args []any) {
	isRepeated, order := "false", ""
	if len(p.key) > 0 {
		order = " ORDER BY " + p.keyColumns(len(p.key), "")
	}
	// The first of the rows must show it, or a checkpoint could fall between them and lose the second.
	if len(p.key) > 0 && !p.isUnique {
		isRepeated = "count(*) OVER (" + order + " RANGE CURRENT ROW) > 1"
	}
	list := append([]string{isRepeated}, p.selectKey()...)
	for _, f := range p.fields {
		list = append(list, f.sql)
	}
	condition, args := p.between(after, horizon)
	return "SELECT " + strings.Join(list, ", ") + " FROM " + p.from + " q WHERE " + condition + order, args
}

// A fetchedRow has a key that is as it should be, unless keyFault says otherwise.
type fetchedRow struct {
	key             []string
	json            []byte
	keyFault, fault error
}

// readRow takes the values of selectRows.
func (p *plan) readRow(values [][]byte) (row fetchedRow) {
	for i, value := range values[1 : 1+len(p.key)] {
		if row.key = append(row.key, string(value)); value == nil {
			row.keyFault = p.nullFault(p.keyNames[i])
		}
	}
	if isRepeated := values[0][0] != 0; isRepeated && row.keyFault == nil {
		row.keyFault = fmt.Errorf("several rows have the key (%s) = %s, so a restart could lose some; name columns that tell them apart with postgres.Key",
			quoteAll(p.keyNames), showKey(row.key))
	}
	row.json, row.fault = rowJSON(p.fields, values[1+len(p.key):])
	return row
}

func (p *plan) nullFault(name string) error {
	advice := "fill it in, or choose another postgres.Key"
	if p.following != nil && name == p.keyNames[0] {
		advice = "fill it in, or pass over such rows with postgres.SkipNulls"
	}
	return fmt.Errorf("a row has NULL in the column %s, and so no place in the order of reading; %s", quote(name), advice)
}

func (p *plan) checkNulls(ctx context.Context, tx pgx.Tx) error {
	for _, name := range p.nullable {
		var hasNull bool
		sql := "SELECT EXISTS (SELECT FROM " + p.from + " q WHERE q." + quote(name) + " IS NULL)"
		if err := tx.QueryRow(ctx, sql, append([]any{described}, p.args...)...).Scan(&hasNull); err != nil {
			return err
		} else if hasNull {
			return p.nullFault(name)
		}
	}
	return nil
}
