// Package depot kills a job that has large keyed state, timers, windows, a join and a
// bolt that turns slow, while its shared files are written, merged and pruned. Its output
// must equal that of a model, and its folder must stay within bounds.
//
//	go test ./runtime/internal/e2e/depot -v -timeout 30m -kills 500 -seed 7
//
// The seed fixes the plan of each run. What the process is doing when the
// signal comes is up to the scheduler.
package depot

//go:generate go tool topoc generate
