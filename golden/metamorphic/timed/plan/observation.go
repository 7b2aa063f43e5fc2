package plan

import (
	"fmt"
	"time"
)

// An Observation is what a bolt saw of one tuple, one firing or one key.
type Observation struct {
	At  int64 // the event time, in nanoseconds since 1970
	Key Key
	ID  uint64
	// Seen is a hash of all else: the state and timers that it found, or a late tuple's watermark.
	Seen uint64
	// After is the ID of the ordered tuple or firing that the task had before. It is
	// the same in every run only if the bolt has one task.
	After uint64
	// Summary is the tuple's.
	Summary string
}

func (o Observation) String() string {
	return fmt.Sprintf("%s key (%d, %q) id %016x seen %016x after %016x%s",
		time.Unix(0, o.At).UTC().Format(time.RFC3339Nano), o.Key.Num, o.Key.Tag, o.ID, o.Seen, o.After, o.Summary)
}

// A Topic says which bolt made an observation, and of which input, timer or state.
type Topic struct{ Bolt, Of string }

// Observations are the result of a job. Each list is in no order.
type Observations map[Topic][]Observation
