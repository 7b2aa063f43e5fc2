// Package postgres connects a topology to PostgreSQL, through a pool of pgx.
//
// [NewSink] writes a stream to a table, a row for each tuple. With checkpoints each row is
// there exactly once, and the table needs no key for that:
//
//	sink, err := postgres.NewSink[Revenue](t.Task, pool, "revenue", postgres.Upsert("category", "start"))
//	return StoreFunc(sink.Write), err
//
// [Query] reads the result of a SELECT, and [Follow] reads a table as it grows:
//
//	return postgres.Follow(t.Task, t.Out.Order, pool, "orders", "id")
//
// The program makes the pool, so addresses, logins and TLS are as pgx has them. A server that
// is unreachable or restarts is waited for, with a warning. A refused login ends the run.
//
// docs/writing-postgres.md and docs/reading-postgres.md have the types, the permissions and
// the guarantees in full.
package postgres
