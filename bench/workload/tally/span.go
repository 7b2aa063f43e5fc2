package tally

import "time"

// A Span is when one process's source started and its last sink drained. Either
// is zero in a process that has no such task.
type Span struct{ Start, End time.Time }

// Join returns the span of two processes on one machine.
func (s Span) Join(other Span) Span {
	if s.Start.IsZero() {
		s.Start = other.Start
	}
	if other.End.After(s.End) {
		s.End = other.End
	}
	return s
}
