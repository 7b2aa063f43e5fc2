// Package pipeline runs a job as real processes, from Kafka to PostgreSQL, Kafka and
// Parquet. It breaks the processes, the servers and the connections, and checks that
// the results are exact, and that no reader ever sees one repeated or taken back.
//
// A fault strikes at a moment, such as between a checkpoint and its commit. The job
// freezes itself there, so that the test cannot miss it.
//
// By default each kind of fault happens once. For a random series of them:
//
//	.ci/with-servers go test ./runtime/internal/e2e/pipeline -v -timeout 15m -run Random -faults 100 -seed 7
//
// The seed fixes the faults, their moments and their delays. Which task gets to a
// moment first is up to the scheduler.
package pipeline

//go:generate go tool topoc generate
