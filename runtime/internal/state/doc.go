// Package state holds a task's keyed state and timers, writes their changes to
// checkpoints, and restores them. Times are in Unix nanoseconds.
//
// [Keyed] and [Timers] have the rules: which key is current, when one expires or
// fires. Each keeps its entries in a [store], and knows them only by their places.
//
// Everything here belongs to the goroutine that runs the task, and none of it
// starts another.
package state
