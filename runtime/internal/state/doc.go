// Package state holds a task's keyed state and timers, and turns them into the
// sections of a checkpoint and back. Times are in Unix nanoseconds.
//
// Everything here belongs to the goroutine that runs the task, and none of it
// starts another.
package state
