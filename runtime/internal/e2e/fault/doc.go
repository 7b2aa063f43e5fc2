// Package fault runs a job as real worker processes on a three-node
// JetStream cluster, breaks things, and checks that the results are exact and
// that memory stays bounded.
//
// By default each kind of fault happens once. For a random series of them:
//
//	go test ./runtime/internal/e2e/fault -v -run Random -faults 100 -seed 7
//
// The seed fixes the faults, their victims and their delays. What the job is
// doing at that instant is up to the scheduler.
package fault
