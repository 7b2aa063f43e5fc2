// Package bare is a version of the job that has no place for held tuples or timers.
package bare

//go:generate go tool topoc generate
