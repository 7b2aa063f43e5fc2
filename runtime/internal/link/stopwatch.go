package link

import (
	"sync/atomic"
	"time"
)

// A Clock tells the time since a run began.
type Clock struct{ Start time.Time }

// Now returns the time since Start.
func (c Clock) Now() time.Duration { return time.Since(c.Start) }

// A Stopwatch adds up stretches of one goroutine's time. Others can read it
// during a stretch, so that a task that is stuck shows.
type Stopwatch struct {
	// value is twice the total when stopped. When running it is one more than
	// twice the total less the start, so that one load gives a consistent reading.
	value atomic.Int64
}

func (s *Stopwatch) start(now time.Duration) { s.value.Add(1 - 2*int64(now)) }
func (s *Stopwatch) stop(now time.Duration)  { s.value.Add(2*int64(now) - 1) }

// IsRunning reports whether a stretch is under way.
func (s *Stopwatch) IsRunning() bool { return s.value.Load()&1 != 0 }

// Read returns the total up to now.
func (s *Stopwatch) Read(now time.Duration) time.Duration {
	v := s.value.Load()
	return max(time.Duration(v>>1)+time.Duration(v&1)*now, 0)
}
