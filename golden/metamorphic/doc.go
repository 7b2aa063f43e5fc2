// Package metamorphic runs random topologies under many configurations, and
// requires one result of each.
//
// A seed gives a topology (package draw), its input and its configurations.
// These vary parallelism, serialization, simulated workers and background work,
// and stop or abort the job and restart it from checkpoints. Package workload
// has the handlers, and explains why their result must not change.
//
// All topologies are built as one program, with the race detector if the test
// has it. To try others:
//
//	go test ./golden/metamorphic -seed 1000 -topologies 100
//
// The seed does not fix the order in which goroutines run, so a failure may
// need -count to come again.
package metamorphic
