package ledger

import "fmt"

// An Event is something that a process tells its test. A suite may add its own.
type Event string

// The events of the components.
const (
	Resumed   Event = "resumed"   // a task of orders opened; the value is its position
	Paused    Event = "paused"    // the same, when it closes
	Opened    Event = "opened"    // a task of join opened; the value is its worker
	Committed Event = "committed" // by a task of join
	Closed    Event = "closed"    // a task of join
	Draining  Event = "draining"  // a task of accounts
)

// A Report is a line of a process's standard output.
type Report struct {
	Event Event
	Task  int
	Value int64
}

// Print writes the report to standard output.
func (r Report) Print() { fmt.Println(r.Event, r.Task, r.Value) }

// ParseReport reads a line that [Report.Print] wrote.
func ParseReport(line string) (r Report, err error) {
	if _, err := fmt.Sscan(line, &r.Event, &r.Task, &r.Value); err != nil {
		return r, fmt.Errorf("a process printed %q: %w", line, err)
	}
	return r, nil
}
