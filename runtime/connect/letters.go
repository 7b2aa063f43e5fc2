package connect

// The first task's enumerator and the tasks' spouts may be on different workers, so
// they share nothing and write to each other, in JSON.
//
// A split's version rises whenever a listing gives it cause to be read again. That
// is how the enumerator tells a report of the split as it is from one that is out of date.

func updateBox(source string) string { return "updates of " + source }
func reportBox(source string) string { return "reports of " + source }

// An update goes from the enumerator to a task. The next one waits for a report.
type update[P any] struct {
	Forget     []string        `json:",omitempty"`
	Splits     []assignment[P] `json:",omitempty"` // those that are new or have changed
	Checkpoint bool            `json:",omitempty"` // is wanted, once the task has the splits
	Last       bool            `json:",omitempty"`
	CaughtUp   bool            `json:",omitempty"` // the source is, on all tasks
	Incomplete bool            `json:",omitempty"` // every listing so far has been pending
	Fresh      bool            `json:",omitempty"` // the run was stopped before the first listing ever
}

// An assignment is a split as it was last listed. Its position and Ended are only
// for a task that does not have it yet.
type assignment[P any] struct {
	Split    storedSplit[P]
	Extent   Extent `json:",omitzero"`
	Version  uint64
	Listed   bool `json:",omitempty"`
	Restored bool `json:",omitempty"`
}

// A report goes from a task to the enumerator, until the last update.
type report[P any] struct {
	Updated bool        `json:",omitempty"` // the task has applied the latest update
	Splits  []status[P] `json:",omitempty"` // those that have changed
}

// A status is how far a task has got in a split.
type status[P any] struct {
	ID       string
	Serial   uint64
	Position P
	Extent   Extent `json:",omitzero"`
	// Reached is the latest version that was read until it had nothing more.
	Reached  uint64 `json:",omitempty"`
	CaughtUp bool   `json:",omitempty"`
	Ended    bool   `json:",omitempty"`
}
