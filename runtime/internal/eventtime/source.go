package eventtime

import (
	"container/heap"
	"time"
)

// A Source is the splits of one task of a source. No operation but MarkIdle takes
// more than logarithmic time in their number.
type Source struct {
	lag time.Duration
	// byPace has the unfinished splits, each heap by watermark.
	byPace [finished]indexedHeap[*Split]
	// idleNewest is the newest time of every idle split that has no later one of its own.
	idleNewest int64
	newest     int64
	// clock has counted the time that counts as idle time.
	clock time.Duration
	// longestQuiet is no less than the quiet time of any split that is caught up, at checked.
	longestQuiet, checked time.Duration
}

type pace uint8

const (
	behind   pace = iota
	caughtUp      // and not idle
	idle
	finished
)

// A Split is one part of a source's input.
type Split struct {
	newest int64
	// watermark is its newest time less the lag, or where it started if that is later.
	watermark int64
	floor     int64
	pace      pace
	index     int
	// quiet is how long it has been caught up since its last on-time tuple, up to since.
	quiet, since time.Duration
}

func (s *Split) rank() int64     { return s.watermark }
func (s *Split) place(index int) { s.index = index }

// IsCaughtUp is true for an idle split too.
func (s *Split) IsCaughtUp() bool { return s.pace == caughtUp || s.pace == idle }

// IsIdle reports whether the split follows the others.
func (s *Split) IsIdle() bool { return s.pace == idle }

// IsFinished reports whether the split has no say in the watermark.
func (s *Split) IsFinished() bool { return s.pace == finished }

// NewSource returns a source without splits, which has seen times up to newest.
func NewSource(lag time.Duration, newest int64) *Source {
	return &Source{lag: lag, idleNewest: Beginning, newest: newest}
}

// NewSplit returns a finished split, which has seen times up to newest and takes none before floor.
func (s *Source) NewSplit(newest, floor int64) *Split {
	return &Split{newest: newest, floor: floor, watermark: max(Before(newest, s.lag), floor), pace: finished}
}

// Times returns what NewSplit needs to make the split again.
func (s *Source) Times(split *Split) (newest, floor int64) {
	if split.pace == idle {
		return max(split.newest, s.idleNewest), split.floor
	}
	return split.newest, split.floor
}

// WatermarkOf returns the time before which the split's tuples are late.
func (s *Source) WatermarkOf(split *Split) int64 {
	if split.pace == idle {
		return max(split.watermark, Before(s.idleNewest, s.lag))
	}
	return split.watermark
}

// Newest returns the greatest newest time of any split so far.
func (s *Source) Newest() int64 { return s.newest }

// Resume makes a finished split count, from no earlier than floor.
func (s *Source) Resume(split *Split, floor int64) {
	if split.pace == finished {
		if floor > split.watermark {
			split.floor, split.watermark = floor, floor
		}
		s.setPace(split, behind)
	}
}

// Finish leaves the split out of the watermark.
func (s *Source) Finish(split *Split) { s.setPace(split, finished) }

// SetCaughtUp is without effect on a finished split.
func (s *Source) SetCaughtUp(split *Split, is bool) {
	switch {
	case is && split.pace == behind:
		s.setPace(split, caughtUp)
	case !is && split.IsCaughtUp():
		s.setPace(split, behind)
	}
}

func (s *Source) setPace(split *Split, to pace) {
	if split.pace != finished {
		heap.Remove(&s.byPace[split.pace], split.index)
	}
	split.quiet, split.since = s.Quiet(split), s.clock
	split.watermark = s.WatermarkOf(split)
	split.newest, _ = s.Times(split)
	if split.pace = to; to != finished {
		heap.Push(&s.byPace[to], split)
	}
	if to == caughtUp {
		s.longestQuiet = max(s.longestQuiet, split.quiet)
	}
}

// Observe notes that the split has given on-time tuples up to a time.
func (s *Source) Observe(split *Split, newest int64) {
	if newest <= split.newest {
		return
	}
	split.newest, s.newest = newest, max(s.newest, newest)
	if split.watermark = max(split.watermark, Before(newest, s.lag)); split.pace != finished {
		heap.Fix(&s.byPace[split.pace], split.index)
	}
}

// EndQuiet is for a split that gives an on-time tuple.
func (s *Source) EndQuiet(split *Split) { split.quiet, split.since = 0, s.clock }

// Quiet returns how long the split has been caught up since its last on-time tuple.
func (s *Source) Quiet(split *Split) time.Duration {
	if split.IsCaughtUp() {
		return split.quiet + s.clock - split.since
	}
	return split.quiet
}

// Pass adds to the quiet time of the splits that are caught up.
func (s *Source) Pass(d time.Duration) { s.clock += d }

// MarkIdle makes those splits idle that have been quiet for so long.
func (s *Source) MarkIdle(after time.Duration) {
	if s.longestQuiet+s.clock-s.checked < after {
		return
	}
	var due []*Split
	s.longestQuiet, s.checked = 0, s.clock
	for _, split := range s.byPace[caughtUp] {
		if quiet := s.Quiet(split); quiet >= after {
			due = append(due, split)
		} else {
			s.longestQuiet = max(s.longestQuiet, quiet)
		}
	}
	for _, split := range due {
		s.setPace(split, idle)
	}
}

// CanFollow reports whether Follow would move any split.
func (s *Source) CanFollow(newest int64) bool {
	return len(s.byPace[idle]) > 0 && newest > s.idleNewest
}

// Follow gives the idle splits a newest time.
func (s *Source) Follow(newest int64) {
	if s.CanFollow(newest) {
		s.idleNewest, s.newest = newest, max(s.newest, newest)
	}
}

// least returns the least watermark at a pace, leaving one split out, or End.
func (s *Source) least(p pace, but *Split) int64 {
	least, h := End, s.byPace[p]
	for _, split := range h[:min(len(h), 3)] { // the top of the heap, and its children
		if split != but {
			least = min(least, s.WatermarkOf(split))
		}
	}
	return least
}

// LeastBut returns the least watermark of the unfinished splits other than one,
// which may be nil. It is End if there is none.
func (s *Source) LeastBut(but *Split) int64 {
	return min(s.least(behind, but), s.least(caughtUp, but), s.least(idle, but))
}

// Slowest returns the unfinished split with the least watermark, or nil. Of equals,
// it prefers one that is silent.
func (s *Source) Slowest() (slowest *Split) {
	for _, p := range [...]pace{caughtUp, behind, idle} {
		if h := s.byPace[p]; len(h) > 0 && (slowest == nil || s.WatermarkOf(h[0]) < s.WatermarkOf(slowest)) {
			slowest = h[0]
		}
	}
	return slowest
}

// Rank returns the least watermark of the splits that are worth waiting for, or End.
// One that is caught up is so only if it will become idle.
func (s *Source) Rank(willIdle bool) int64 {
	if willIdle {
		return min(s.least(behind, nil), s.least(caughtUp, nil))
	}
	return s.least(behind, nil)
}

// Summary returns what other tasks need to know, with no rank.
func (s *Source) Summary() Summary {
	return Summary{Slowest: s.LeastBut(nil), SlowestActive: After(s.Rank(true), s.lag), Newest: s.newest, Rank: End}
}
