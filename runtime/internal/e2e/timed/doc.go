// Package timed tests event time as a user meets it: through .topo files, the code
// generated from them, and the public API.
//
// Most tests run twice on a fake clock, in one process and on three workers. The
// packages under versions are one job before and after edits, for the tests of a restore.
// One test kills a real process at random moments:
//
//	go test ./runtime/internal/e2e/timed -v -run KilledProcess -jobs 50 -seed 7
package timed

//go:generate go tool topoc generate
