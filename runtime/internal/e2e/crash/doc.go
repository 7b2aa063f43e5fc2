// Package crash kills a real process at random moments, and checks that its
// state and output come out as if it had never been interrupted.
//
//	go test ./runtime/internal/e2e/crash -v -kills 500 -seed 7
//
// The seed fixes the plan of each interruption. What the process is doing at
// that instant is up to the scheduler.
package crash
