package link

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// An Instant is a [Counter] of event time. Its zero value is the least there is.
type Instant struct{ biased Counter }

// Own is Load for the writer.
func (i *Instant) Own() int64 { return int64(i.biased.Own()) ^ math.MinInt64 }

// Set publishes a time.
func (i *Instant) Set(at int64) { i.biased.Set(uint64(at ^ math.MinInt64)) }

// Raise is Set for a time that is later than the present one, and reports whether it is.
func (i *Instant) Raise(at int64) bool {
	biased := uint64(at ^ math.MinInt64)
	if biased <= i.biased.Own() {
		return false
	}
	i.biased.Set(biased)
	return true
}

// Load returns the latest time to any goroutine.
func (i *Instant) Load() int64 { return int64(i.biased.Load()) ^ math.MinInt64 }

// A WatermarkSlot holds the watermark of all the timed links of one sender, so that
// moving it costs one store however many those are. Receivers come and fetch it.
//
// Invariants:
//
//  1. A watermark takes effect only after every tuple that was sent before it.
//  2. A watermark that was set after a barrier takes effect only after that barrier.
//  3. The watermark that was current when a barrier was placed takes effect before it.
//
// The receiver loads the watermark, then the link's count, and then its barrier. The
// sender stores each of them later than what it must follow. So the count covers all
// tuples before the watermark, and the receiver latches the pair until it has read
// that far, which gives 1. A watermark from after a barrier comes with that barrier,
// and the receiver then uses the copy that the barrier has instead, which gives 2 and 3.
//
// For the wake-up protocol of [Inbox], a watermark that has moved counts as a tuple.
type WatermarkSlot struct {
	at Instant
	// asked is set after the flag of some link, or for the observer.
	asked    atomic.Bool
	observed atomic.Bool
	// Greatest goes with the last watermark, and is set before it. It means nothing to a link.
	Greatest Instant
	// Observer is called when the watermark first moves after Observe.
	Observer func()

	links []*SenderState
}

// Own returns the watermark to the sending goroutine.
func (s *WatermarkSlot) Own() int64 { return s.at.Own() }

// Load returns the watermark to any goroutine.
func (s *WatermarkSlot) Load() int64 { return s.at.Load() }

// Set raises the watermark. It never blocks.
func (s *WatermarkSlot) Set(at int64) {
	if s.at.Set(at); s.asked.Load() {
		s.Answer()
	}
}

// Trail is Set, for lag before newest but no later than limit, and makes no call. If it
// returns true, Answer must follow.
func (s *WatermarkSlot) Trail(newest *Instant, lag time.Duration, limit *Instant) (asked bool) {
	s.at.biased.Set(min(newest.biased.Own()-uint64(lag), limit.biased.Own()))
	return s.asked.Load()
}

// Observe asks for a call of Observer. A move at the same moment may be missed.
func (s *WatermarkSlot) Observe() {
	s.observed.Store(true)
	s.asked.Store(true)
}

// Answer wakes those who have asked to hear of the watermark.
//
//go:noinline
func (s *WatermarkSlot) Answer() {
	s.asked.Store(false)
	for _, l := range s.links {
		if l.time.asked.Load() {
			l.time.asked.Store(false)
			l.notify()
		}
	}
	if s.observed.CompareAndSwap(true, false) {
		s.Observer()
	}
}

// A TimeListener hears, between the tuples of a timed link, what else it carries.
type TimeListener interface {
	OnWatermark(at, greatest int64)
	// OnOrigin says where the tuples from now on come from.
	OnOrigin(origin string)
}

// Carry makes a link, once it is joined, carry the slot's watermark to the listener.
func (s *WatermarkSlot) Carry(l *SenderState, to TimeListener) {
	l.time = &linkTime{slot: s, listener: to, watermark: math.MinInt64, latched: placedWatermark{at: math.MinInt64}}
	l.time.ask()
	s.links = append(s.links, l)
}

// linkTime is what a timed link has besides its tuples.
type linkTime struct {
	slot  *WatermarkSlot
	asked atomic.Bool // the receiver wants to hear of the next watermark

	hasOrigins atomic.Bool
	mu         sync.Mutex
	origins    []placedOrigin // that the receiver has not reached

	// Owned by the receiver.
	listener  TimeListener
	watermark int64
	latched   placedWatermark
}

type placedWatermark struct {
	at       int64
	position uint64 // the number of the first tuple that it holds for
}

type placedOrigin struct {
	origin   string
	position uint64
}

func (t *linkTime) ask() {
	t.asked.Store(true)
	t.slot.asked.Store(true)
}

func (t *linkTime) hasMoved() bool { return t != nil && t.slot.Load() > t.watermark }

// pass follows a turn that has read up to the tuple numbered read, and saw the latest pair before it began.
func (t *linkTime) pass(read uint64, latest placedWatermark) {
	if read < t.latched.position {
		return
	}
	at := t.latched.at
	if t.latched = latest; read >= latest.position {
		at = latest.at
	}
	if at > t.watermark {
		t.watermark = at
		t.listener.OnWatermark(at, t.slot.Greatest.Load())
	}
}

// SetOrigin labels the tuples that are sent on a timed link from now on.
func (s *SenderState) SetOrigin(origin string) {
	t, placed := s.time, placedOrigin{origin, s.sent.Own()}
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.origins) - 1; last >= 0 && t.origins[last].position == placed.position {
		t.origins = t.origins[:last]
	}
	t.origins = append(t.origins, placed)
	t.hasOrigins.Store(true)
}

// sameOrigin tells the listener the origin of the tuple numbered from, and lowers
// limit to the first tuple that has another.
func (t *linkTime) sameOrigin(from, limit uint64) uint64 {
	if !t.hasOrigins.Load() {
		return limit
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.origins[0].position == from {
		t.listener.OnOrigin(t.origins[0].origin)
		t.origins = t.origins[1:]
	}
	if len(t.origins) == 0 {
		t.hasOrigins.Store(false)
		return limit
	}
	return min(limit, t.origins[0].position)
}
