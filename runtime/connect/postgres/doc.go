// Package postgres connects a topology to PostgreSQL, through a pool of pgx.
//
// [NewSink] writes a stream to a table, a row for each tuple. With checkpoints each row is
// there exactly once, and the table needs no key for that:
//
//	sink, err := postgres.NewSink[Revenue](t.Task, pool, "revenue", postgres.Upsert("category", "start"))
//	return StoreFunc(sink.Write), err
//
// The program makes the pool, so addresses, logins and TLS are as pgx has them. A server that
// is unreachable or restarts is waited for, with a warning. A refused login ends the run.
//
// docs/writing-postgres.md has the types, the permissions and the guarantee in full.
package postgres
