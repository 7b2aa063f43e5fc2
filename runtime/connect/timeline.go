package connect

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	// placeholderID stands for the splits that a source has yet to list.
	placeholderID = "(splits that are not listed yet)"
	// listingPatience bounds how long reading waits for what a listing is to show. The
	// listing may itself wait for a reader, as that of a rotated file does.
	listingPatience = 10 * time.Second
	// A poll that takes longer than slowPoll may be an outage, which is no idle time.
	slowPoll = time.Second
)

// IsTimed reports whether the task's splits have watermarks: its spout, or a bolt that is
// fused to it, is a source of timed streams. What is late then depends on the splits, so
// a source must not divide its input by the number of tasks.
func IsTimed(t *topo.Task) bool { return (*engine.Task)(t).HasTimedSplits() }

// A timeline tells event time about a task's splits. It is changed only in the constructor
// or within a step, and is nil for a task without watermarks.
//
// Invariants:
//
//  1. A placeholder holds the watermark until a listing is not pending, and while an update
//     takes splits away. So a split starts no later than those that it replaces.
//  2. A split that is unfinished and not caught up is waited for, so the scheduler is at
//     work on it: it is busy, or is polled for at most listingPatience.
type timeline[P any] struct {
	set  *engine.SplitSet
	name string

	placeholder *engine.Split
	began       time.Time
	isListed    bool // a listing has not been pending

	polls []*call[P] // of splits that are caught up, oldest first
}

// splitTime is a split's part in event time.
type splitTime struct {
	handle                 *engine.Split // nil once it is forgotten
	isFinished, isCaughtUp bool          // as the handle was told
	hasGrown               bool          // a listing has said so since its fetch began
	pendingSince           time.Time     // zero unless the latest fetch returned ErrPending

	rank rank
	// owed is how many records it must give before it makes room. That is set when its
	// first turn after opening begins, from openTook and given.
	owed, given int
	hasBegun    bool
	openTook    time.Duration
}

func newTimeline[P any](t *engine.Task, name string) *timeline[P] {
	set := t.TimedSplits()
	if set == nil {
		return nil
	}
	return &timeline[P]{set: set, name: name, placeholder: set.Add(name, placeholderID), began: time.Now()}
}

// beginUpdate comes before any of the update's splits is changed, and endUpdate after all.
func (l *timeline[P]) beginUpdate(u *update[P]) {
	if l == nil || l.placeholder != nil {
		return
	}
	takesAway := len(u.Forget) > 0
	for i := range u.Splits {
		takesAway = takesAway || !u.Splits[i].Listed
	}
	if takesAway {
		l.placeholder = l.set.Add(l.name, placeholderID)
	}
}

func (l *timeline[P]) endUpdate(u *update[P]) {
	if l == nil {
		return
	}
	if l.isListed = l.isListed || !u.Incomplete; l.isListed && l.placeholder != nil {
		l.placeholder.Forget()
		l.placeholder = nil
	}
}

func (l *timeline[P]) add(s *split[P]) {
	if l != nil {
		s.time = &splitTime{handle: l.set.Add(l.name, s.stored.ID)}
	}
}

func (s *split[P]) forgetTime() {
	if s.time != nil {
		s.time.handle.Forget()
		s.time.handle = nil
	}
}

// showFinished follows a change of listed or Ended.
func (s *split[P]) showFinished() {
	if t, finished := s.time, !s.listed || s.stored.Ended; t != nil && t.handle != nil && t.isFinished != finished {
		t.setCaughtUp(false)
		t.isFinished = finished
		t.handle.SetFinished(finished)
	}
}

func (t *splitTime) setCaughtUp(caughtUp bool) {
	if t != nil && t.handle != nil && t.isCaughtUp != caughtUp {
		t.isCaughtUp = caughtUp
		t.handle.SetCaughtUp(caughtUp)
	}
}

// isCaughtUpAfter notes a fetch, whose result the split's other fields already show.
func (s *split[P]) isCaughtUpAfter(c *call[P]) bool {
	t := s.time
	if !c.isPending {
		t.pendingSince = time.Time{}
	} else if t.pendingSince.IsZero() {
		t.pendingSince = time.Now()
	}
	return c.outcome == caughtUp && !s.isBusy && (!c.isPending || time.Since(t.pendingSince) >= listingPatience)
}

// holdsTime reports whether a split at rest has yet to count as caught up.
func (s *split[P]) holdsTime() bool { return s.time != nil && !s.time.isCaughtUp }

// takeSlowPoll returns a split that counts as caught up though its poll is overdue, or nil.
func (l *timeline[P]) takeSlowPoll() *split[P] {
	for len(l.polls) > 0 {
		c := l.polls[0]
		isRunning := c.split.call == c
		if isRunning && time.Since(c.began) < slowPoll {
			break
		}
		if l.polls[0], l.polls = nil, l.polls[1:]; isRunning {
			return c.split
		}
	}
	return nil
}

// isFarAhead reports whether a split must wait for another.
func (l *timeline[P]) isFarAhead(s *split[P]) bool {
	return s.time.handle.IsFarAhead() && (l.isListed || time.Since(l.began) < listingPatience)
}
