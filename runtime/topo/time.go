package topo

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// Late is what a `late(…)` input gets: a tuple that its source could not count as on time.
type Late[T any] struct {
	Tuple T `json:"tuple"`
	// Watermark is that of the tuple's split when the tuple came, or zero if it had none yet.
	Watermark time.Time `json:"watermark"`
}

// A Timer has at most one pending time for each key of a bolt. When the watermark
// passes that time, or the wall clock for a `clock` timer, the bolt's Fire method
// for the timer is called with the key current.
//
// Its methods act on the current key. Like [Keyed.Current], they panic if there is none.
type Timer[K any] engine.Timer[K]

// Set replaces the pending time. For an event-time timer, a time before
// [Task.EventTime] counts as that time. A timer that sets itself to its own time or
// earlier ends the run.
func (t *Timer[K]) Set(at time.Time) { (*engine.Timer[K])(t).Set(at) }

// Get returns the pending time, in UTC, if there is one. A timer that is firing has none.
func (t *Timer[K]) Get() (time.Time, bool) { return (*engine.Timer[K])(t).Get() }

// Clear removes the pending time, if there is one.
func (t *Timer[K]) Clear() { (*engine.Timer[K])(t).Clear() }
