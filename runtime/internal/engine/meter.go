package engine

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topoc-dev/topoc/runtime/stats"
)

// A stopwatch adds up stretches of one goroutine's time. Others can read it
// during a stretch, so that a task that is stuck shows.
type stopwatch struct {
	// value is twice the total when stopped. When running it is one more than
	// twice the total less the start, so that one load gives a consistent reading.
	value atomic.Int64
}

func (s *stopwatch) start(now time.Duration) { s.value.Add(1 - 2*int64(now)) }
func (s *stopwatch) stop(now time.Duration)  { s.value.Add(2*int64(now) - 1) }

func (s *stopwatch) read(now time.Duration) time.Duration {
	v := s.value.Load()
	return max(time.Duration(v>>1)+time.Duration(v&1)*now, 0)
}

// A ratchet keeps a total from going back, as one that is read from several
// stopwatches at slightly different moments could.
type ratchet struct{ highest atomic.Int64 }

func (r *ratchet) raise(d time.Duration) time.Duration {
	for {
		highest := r.highest.Load()
		if int64(d) <= highest || r.highest.CompareAndSwap(highest, int64(d)) {
			return max(d, time.Duration(highest))
		}
	}
}

// A clock tells the time since a run began.
type clock struct{ epoch time.Time }

func (c clock) now() time.Duration { return time.Since(c.epoch) }

// maxErrorBytes bounds the error text that figures carry.
const maxErrorBytes = 1024

func clipped(text string) string {
	if len(text) <= maxErrorBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxErrorBytes], "") + "…"
}

// An errorLog counts a task's failed tries, which are rare enough for a lock.
type errorLog struct {
	mu      sync.Mutex
	figures stats.Task
}

// note records a failed try, and returns the count that outcome picks, after
// adding one to it. outcome is nil if the run ends.
func (l *errorLog) note(err error, outcome func(*stats.Task) *uint64) uint64 {
	text := clipped(errorText(err))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.figures.Errors++
	l.figures.LastError, l.figures.LastErrorTime = text, time.Now()
	if outcome == nil {
		return 0
	}
	count := outcome(&l.figures)
	*count++
	return *count
}

func retried(t *stats.Task) *uint64      { return &t.Retries }
func deadLettered(t *stats.Task) *uint64 { return &t.DeadLetters }
func skipped(t *stats.Task) *uint64      { return &t.Skipped }

func (l *errorLog) read() stats.Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.figures
}
