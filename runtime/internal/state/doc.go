// Package state holds a task's keyed state, and turns it into the sections of a
// checkpoint and back.
//
// Everything here belongs to the goroutine that runs the task, and none of it
// starts another.
package state
