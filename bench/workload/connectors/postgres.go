package connectors

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/topoc-dev/topoc/bench/workload/reading"
	"github.com/topoc-dev/topoc/internal/testservers"
	"github.com/topoc-dev/topoc/runtime/connect/postgres"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const createTable = `CREATE TABLE orders (
	id bigint NOT NULL, customer text NOT NULL, item text NOT NULL, quantity integer NOT NULL,
	price double precision NOT NULL, paid boolean NOT NULL, at timestamptz NOT NULL)`

var columns = []string{"id", "customer", "item", "quantity", "price", "paid", "at"}

// fields returns a pointer for each column.
func fields(o *reading.Order) []any {
	return []any{&o.ID, &o.Customer, &o.Item, &o.Quantity, &o.Price, &o.Paid, &o.At}
}

// A Table has orders and no index, in a schema of its own. It is an [Output].
type Table struct {
	schema string
	admin  *pgx.Conn     // outside the network
	pool   *pgxpool.Pool // the contenders'
}

// NewTable makes a table in the database at url. The network is optional.
func NewTable(url string, network *Network) (*Table, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	ctx, t := context.Background(), &Table{schema: testservers.UniqueName()}
	config.ConnConfig.RuntimeParams["search_path"] = t.schema
	if t.admin, err = pgx.ConnectConfig(ctx, config.ConnConfig.Copy()); err != nil {
		return nil, err
	}
	if network != nil {
		config.ConnConfig.DialFunc = network.dial
	}
	if t.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, errors.Join(err, t.admin.Close(ctx))
	}
	if _, err := t.admin.Exec(ctx, "CREATE SCHEMA "+t.schema+"; "+createTable); err != nil {
		return nil, errors.Join(err, t.Remove())
	}
	return t, nil
}

// Remove drops the schema, which also has the sink's table of commits.
func (t *Table) Remove() error {
	ctx := context.Background()
	t.pool.Close()
	_, err := t.admin.Exec(ctx, "DROP SCHEMA IF EXISTS "+t.schema+" CASCADE")
	return errors.Join(err, t.admin.Close(ctx))
}

// Bare writes the first n orders in one binary COPY.
func (t *Table) Bare(n int64) error {
	row := make([]any, 0, len(columns))
	_, err := t.pool.CopyFrom(context.Background(), pgx.Identifier{"orders"}, columns, pgx.CopyFromSlice(int(n), func(i int) ([]any, error) {
		o := order(int64(i))
		return append(row, o.ID, o.Customer, o.Item, o.Quantity, o.Price, o.Paid, o.At), nil
	}))
	return err
}

// Sink returns a bolt that writes with [postgres.NewSink].
func (t *Table) Sink(task *topo.Task) (reading.SinkBolt, error) {
	sink, err := postgres.NewSink[reading.Order](task, t.pool, "orders")
	return reading.SinkFunc(sink.Write), err
}

// Check adds up the rows.
func (t *Table) Check(n int64) error {
	var (
		o     reading.Order
		total reading.Total
	)
	rows, _ := t.admin.Query(context.Background(), "SELECT * FROM orders") // the rows have any error
	if _, err := pgx.ForEachRow(rows, fields(&o), func() error {
		total.Add(&o)
		return nil
	}); err != nil {
		return fmt.Errorf("reading the table back: %w", err)
	}
	return Check(total, n)
}
