package topoimpl

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
)

// The result of a window or a join has no field for its event time. Its stream's
// TimeOf works that out with these, in nanoseconds since 1970.

// NoInstant is the event time of a tuple that has none. It is less than any other.
const NoInstant = eventtime.Beginning

// Instant returns the event time that a field stands for.
func Instant(t time.Time) int64 { return eventtime.Of(t) }

// InstantAfter returns the event time d after another, for a d that is not negative, or else the last there is.
func InstantAfter(at int64, d time.Duration) int64 {
	return min(eventtime.After(at, d), eventtime.Latest)
}

// WindowInstant returns the event time of the result of a tumbling or sliding window.
func WindowInstant(end time.Time) int64 {
	if at := eventtime.Of(end); at > eventtime.Earliest {
		return at - 1
	}
	return pastTheLast(end)
}

// SessionInstant returns the event time of the result of a session.
func SessionInstant(end time.Time) int64 {
	if at := eventtime.Of(end); at != NoInstant {
		return at
	}
	return pastTheLast(end)
}

// pastTheLast is for a window that ends after the last time that a tuple can have.
func pastTheLast(end time.Time) int64 {
	if end.Unix() > 0 {
		return eventtime.Latest
	}
	return NoInstant
}
