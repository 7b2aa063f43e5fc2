package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/eventtime"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

var errOutsideStep = errors.New("a source emitted a timed stream from a hook or a continuation, where it has no place in the order of the input; " +
	"emit it from Next, or from a handler that Next has led to")

// A sourceTime judges the tuples of one task of a source, and moves its watermark.
//
// Emit looks only at the first fields, which sum up the current split and the others.
// They belong to the chain's goroutine. Whatever Emit cannot settle by them is outside
// low to high, and goes to admit.
type sourceTime struct {
	_      cacheLinePad
	least  int64 // the current split's watermark when it was summed up
	high   int64
	newest link.Instant // of the current split
	others link.Instant // the least watermark of the other splits
	clock  *taskTime
	open   []*eventtime.Bound // what the flat routes have in place of high

	set   *SplitSet
	index int // in the set
	Watermark

	// Under the set's mutex.
	splits    *eventtime.Source
	pacemaker eventtime.Pacemaker
	// floor is the least watermark that the task may have, by what is stored downstream.
	floor int64
	// vacant is how long the whole source has had no split, as idle time goes.
	vacant time.Duration
	// restored has the stored times of the source's splits, until tuples flow.
	restored map[splitID]checkpoint.SplitTime
	// Of the latest warning of a silent split.
	warnedOf *eventtime.Split
	warned   time.Time
	_        cacheLinePad
}

// low returns the least time that is on time in the current split.
func (s *sourceTime) low() int64 { return max(s.least, eventtime.Before(s.newest.Own(), s.Lag)) }

// raise takes the time of an on-time tuple that is the newest of its split. The
// watermark may go before that tuple, which it does not pass.
func (s *sourceTime) raise(at int64) {
	s.newest.Set(at)
	s.clock.send(min(eventtime.Before(at, s.Lag), s.others.Own()), at)
}

// admit reports whether a tuple is on time.
func (s *sourceTime) admit(at int64) bool {
	set := s.set
	if set.outsideStep > 0 || set.done {
		s.clock.task.Fail(errOutsideStep)
		return false
	}
	if set.current == nil {
		set.enterPlain()
	}
	if set.current.isCaughtUp {
		set.current.SetCaughtUp(false)
	}
	if at < s.low() {
		return false
	}
	high := eventtime.Latest
	if s.Ahead > 0 {
		if high = eventtime.After(eventtime.Nearest(time.Now()), s.Ahead); at > high {
			return false
		}
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	s.high, set.current.silentSince = high, time.Time{}
	s.splits.EndQuiet(s.own(set.current))
	return true
}

func (s *sourceTime) own(split *Split) *eventtime.Split { return split.bySource[s.index] }

// splitWatermark returns that of the current split.
func (s *sourceTime) splitWatermark() int64 {
	if low := s.low(); low > eventtime.Earliest {
		return low
	}
	return eventtime.Beginning
}

func (s *sourceTime) describeLate(at time.Time) error {
	where := ""
	if id := s.set.current.id; id.Connector != "" {
		where = fmt.Sprintf(" of split %q", id.ID)
	}
	switch watermark := eventtime.Time(s.splitWatermark()); {
	case eventtime.Of(at) == eventtime.Beginning:
		return fmt.Errorf("a tuple%s counts as late: %s", where, describeBadTime(at))
	case eventtime.Of(at) >= s.low():
		return fmt.Errorf("a tuple%s counts as late: its time %s is more than %v ahead of the clock", where, stamp(at), s.Ahead)
	case s.least == eventtime.End:
		return fmt.Errorf("a tuple%s is late: its time is %s, and event time had ended in the restored checkpoint", where, stamp(at))
	default:
		return fmt.Errorf("a tuple%s is late: its time %s is %v before the watermark %s", where, stamp(at), watermark.Sub(at), stamp(watermark))
	}
}

// settle tells the splits what Emit has seen. Any goroutine that has the set's mutex may call it.
func (s *sourceTime) settle() {
	if current := s.set.current; current != nil {
		s.splits.Observe(s.own(current), s.newest.Load())
	}
}

// doubt sends the next tuple to admit.
func (s *sourceTime) doubt() {
	s.high = eventtime.Beginning
	for _, open := range s.open {
		*open = 0
	}
}

// prepare sums the splits up for Emit again, once they have changed.
func (s *sourceTime) prepare() {
	s.doubt()
	if current := s.set.current; current != nil {
		own := s.own(current)
		newest, _ := s.splits.Times(own)
		s.newest.Set(newest)
		s.least = max(s.splits.WatermarkOf(own), eventtime.Earliest)
		s.others.Set(s.splits.LeastBut(own))
		s.clock.origin = current.origins[s.index]
	} else {
		s.least = eventtime.End
	}
}

// watermark returns that of the task, as far as its own splits tell.
func (s *sourceTime) watermark() int64 {
	switch least := s.splits.LeastBut(nil); {
	case s.set.done:
		return eventtime.End
	case least == eventtime.End:
		return s.floor
	default:
		return least
	}
}

// startingPoint returns the least watermark for a split that appears now.
func (s *sourceTime) startingPoint() int64 { return max(s.floor, s.clock.sent.Own()) }

// idleNewest returns the newest time for the source's idle splits.
func (s *sourceTime) idleNewest(job jobSummary) int64 {
	t := s.clock.task
	met := job.of(t.stage.time.meets).With(job[t.stage.time.source])
	// A job that reads up to the present and stops would make tuples late by how long that took.
	return s.pacemaker.Newest(met, time.Now(), !t.UntilCaughtUp())
}

// vacantWatermark returns the watermark for a task that has no unfinished split.
func (s *sourceTime) vacantWatermark(job jobSummary) int64 {
	t := s.clock.task
	own := job[t.stage.time.source]
	watermark := own.Slowest
	if watermark == eventtime.End {
		watermark = eventtime.Before(own.Newest, s.Lag)
	}
	if s.Idle > 0 && (own.Slowest != eventtime.End || s.vacant >= s.Idle || t.UntilCaughtUp()) {
		watermark = max(watermark, eventtime.Before(s.idleNewest(job), s.Lag))
	}
	return watermark
}

func (s *sourceTime) isVacant() bool { return s.splits.Slowest() == nil }

// follow moves the idle splits, or a task that has no split, after the others.
func (s *sourceTime) follow(job jobSummary) {
	switch {
	case s.isVacant():
		s.floor = max(s.floor, s.vacantWatermark(job))
	case s.Idle > 0:
		s.splits.Follow(s.idleNewest(job))
	}
}

// canFollow reports whether follow would move anything.
func (s *sourceTime) canFollow(job jobSummary) bool {
	if s.isVacant() {
		return s.vacantWatermark(job) > s.floor
	}
	return s.Idle > 0 && s.splits.CanFollow(s.idleNewest(job))
}

// followsTuples reports whether what the source would follow is a split, and not the wall clock.
func (s *sourceTime) followsTuples(job jobSummary) bool {
	t := s.clock.task
	return s.Idle == 0 || job.of(t.stage.time.meets).With(job[t.stage.time.source]).SlowestActive != eventtime.End
}
