// Package workload is the user's code for any [draw.Runnable] topology. It uses
// only the runtime's public API.
//
// A spout's tuples are made from the numbers of its records, and a bolt's from
// the digest of the tuple that it handles. Whether a tuple fails depends on that
// digest too. So the tuples that reach each subscription are the same in every
// correct run, and a [Result] holds their sums, which ignore order and task.
//
// What does depend on the configuration is checked as the job runs: that a tuple
// is at a task which its grouping allows, that links keep their order, that a
// field tagged topo:"-" arrives as zero, and that state holds what was put in it.
package workload
