// Package metamorphic runs random topologies under many configurations, and
// requires one result of each.
//
// A seed gives a topology (package draw), its input and its configurations.
// These vary parallelism, serialization, simulated workers and background work,
// and stop or abort the job and restart it from checkpoints. Package workload
// has the handlers, and explains why their result must not change.
//
// Topologies with event time have a test of their own, and a stricter judge. Package
// timed/plan draws one with its input and its handlers, whose state depends on the
// order of all that they get. Package timed runs it under the same configurations,
// with stalls, and each result must equal that of package timed/model.
//
// A third test does the same for cascades of windows and joins. It also kills the
// process, and requires that the last checkpoint has nothing left of them.
//
// The first test draws the user's Go types too. The others share a few streams, so that
// their code is compiled once, and some of those are Go structs of package timed/plan.
//
// A test builds its topologies as one program, with the race detector if it has
// that itself. To try others:
//
//	go test ./golden/metamorphic -seed 1000 -topologies 100
//	go test ./golden/metamorphic -run EventTime -seed 1000 -topologies 100
//	go test ./golden/metamorphic -run WindowsAndJoins -seed 1000 -topologies 20
//
// The seed does not fix the order in which goroutines run, so a failure may
// need -count to come again.
package metamorphic
