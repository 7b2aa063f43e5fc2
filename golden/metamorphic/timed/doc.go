// Package timed runs a [plan.Topology] on the runtime, through its public API
// alone, and looks into its checkpoints between runs. Its observations must equal
// those of package model.
//
// What depends on the configuration is checked as the job runs: that a task's
// watermark never goes back, that no unordered tuple is behind it, that ordered
// tuples and timers come by time and only once it has passed them, that
// windows come by their ends, and that EventTime is right wherever it is asked.
package timed
