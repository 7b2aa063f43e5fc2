package connect

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

const (
	// A split's turn ends after so many records, or so much time.
	turnRecords = 16 << 10
	turnTime    = time.Second
	// fetchPatience is how long a split keeps its turn while it fetches, so that the
	// order of splits does not depend on which of two quick fetches ends first.
	fetchPatience = 250 * time.Millisecond

	// The pause between two polls doubles up to pollPause. It goes on to slowPollPause
	// where a listing will tell of a change, or a poll has to open the split.
	shortestPollPause = time.Millisecond
	pollPause         = 100 * time.Millisecond
	slowPollPause     = time.Second
)

// A scheduler decides which of a task's splits are open and whose turn it is, and
// runs the calls that may block. It belongs to the goroutine that calls Next.
type scheduler[P any] struct {
	task    *engine.Task
	source  Source[P]
	ctx     context.Context
	maxOpen int
	// preempts says that a busy split makes room too, since the input has no end.
	preempts bool

	open   []*split[P]
	busy   []*split[P] // the open ones that take turns, in order
	queued []*split[P]
	rests  uint64

	turn struct {
		of      *split[P]
		began   time.Time
		records int
	}

	calls    sync.WaitGroup
	returned chan *call[P]
}

// start runs work, and hands the call back when that has returned.
func (q *scheduler[P]) start(s *split[P], kind callKind, work func(context.Context, *call[P])) {
	ctx, c := q.ctx, &call[P]{split: s, kind: kind, version: s.version, began: time.Now()}
	if s.call = c; kind == restCall {
		ctx, c.cancel = context.WithCancel(ctx)
	}
	q.calls.Go(func() {
		q.task.Guard(func() { work(ctx, c) })
		select {
		case q.returned <- c:
			q.task.Wake()
		case <-q.ctx.Done():
		}
	})
}

// advance begins whatever a split needs next, unless it is in the middle of something.
func (q *scheduler[P]) advance(s *split[P]) {
	if s.call != nil || s.isReady || s.isQueued {
		return
	}
	relocator, relocates := s.reader.(Relocator)
	moved := s.location != s.stored.Location
	switch wanted := s.listed && !s.stored.Ended; {
	case s.isOpen && (!wanted || s.yields || moved && !relocates):
		q.start(s, closeCall, func(context.Context, *call[P]) { q.closeReader(s) })
	case !wanted:
	case s.awaitsRetry:
		pause := s.retryPause
		q.start(s, retryCall, func(ctx context.Context, _ *call[P]) { sleep(ctx, pause) })
	case !s.isBusy && !s.isPolled:
		q.rest(s)
	case !s.isOpen:
		s.isQueued, q.queued = true, append(q.queued, s)
	default:
		if moved {
			relocator.Relocate(s.stored.Location)
		}
		q.fetch(s)
	}
}

func (q *scheduler[P]) fetch(s *split[P]) {
	at := s.stored.split(s.extent())
	s.location, s.isPolled = s.stored.Location, false
	q.start(s, fetchCall, func(ctx context.Context, c *call[P]) {
		if c.fetch(ctx, q.source, at); c.outcome == ended || c.outcome == failed {
			q.closeReader(s)
		}
	})
}

func (q *scheduler[P]) rest(s *split[P]) {
	hasRevision := s.stored.Revision != ""
	if hasRevision && !s.isOpen {
		return
	}
	s.restPause = min(max(2*s.restPause, shortestPollPause), slowPollPause)
	pause := s.restPause
	if s.isOpen && !hasRevision {
		pause = min(pause, pollPause)
	}
	q.start(s, restCall, func(ctx context.Context, c *call[P]) { c.rest(ctx, pause) })
}

func (q *scheduler[P]) closeReader(s *split[P]) {
	if reader := s.reader; reader != nil {
		s.reader = nil
		if err := reader.Close(); err != nil {
			q.task.Logger().Warn("a reader could not be closed", "error", err)
		}
	}
}

// rouse is for a split whose needs have changed.
func (q *scheduler[P]) rouse(s *split[P]) {
	if s.call != nil && s.call.kind == restCall {
		s.call.cancel()
	}
	q.advance(s)
}

func (q *scheduler[P]) setBusy(s *split[P], busy bool) {
	switch {
	case busy == s.isBusy:
	case !busy:
		q.rests++
		q.busy, s.restingSince, s.allowedTurns = without(q.busy, s), q.rests, 0
	case s.isOpen:
		q.busy = append(q.busy, s)
	}
	s.isBusy = busy
}

// finish takes a call back. The caller has dealt with what a fetch has found.
func (q *scheduler[P]) finish(c *call[P]) {
	s := c.split
	switch s.call = nil; c.kind {
	case restCall:
		c.cancel()
		s.isPolled = !s.yields
	case retryCall:
		s.awaitsRetry = false
	case closeCall, fetchCall:
		if s.reader == nil {
			q.open, q.busy, s.isOpen, s.yields = without(q.open, s), without(q.busy, s), false, false
		}
	}
	q.advance(s)
}

// admit opens queued splits, and has others closed to make room for the rest.
func (q *scheduler[P]) admit() {
	for len(q.queued) > 0 && len(q.open) < q.maxOpen {
		s := q.queued[0]
		if q.queued, s.isQueued = q.queued[1:], false; !s.listed {
			continue
		}
		if q.open, s.isOpen, s.turns = append(q.open, s), true, 0; s.isBusy {
			q.busy = append(q.busy, s)
		}
		q.fetch(s)
	}
	for q.needsRoom() {
		var oldest *split[P]
		for _, s := range q.open {
			if !s.isBusy && !s.isPolling() && (oldest == nil || s.restingSince < oldest.restingSince) && q.mayYield(s) {
				oldest = s
			}
		}
		if oldest == nil {
			return
		}
		oldest.yields = true
		q.rouse(oldest)
	}
}

func (s *split[P]) isPolling() bool { return s.call != nil && s.call.kind == fetchCall }

func (q *scheduler[P]) needsRoom() bool {
	lack := len(q.queued)
	for i := 0; lack > 0 && i < len(q.open); i++ {
		if q.open[i].yields {
			lack--
		}
	}
	return lack > 0
}

// mayYield prefers the splits that need no polling once they are closed.
func (q *scheduler[P]) mayYield(s *split[P]) bool {
	hasRevision := func(s *split[P]) bool { return s.stored.Revision != "" }
	return !s.yields && (hasRevision(s) || !slices.ContainsFunc(q.open, hasRevision))
}

// next returns the split to emit from. Without one, it may say how long to wait
// before another that is ready gets the turn.
func (q *scheduler[P]) next() (_ *split[P], patience time.Duration) {
	ready := slices.IndexFunc(q.busy, func(s *split[P]) bool { return s.isReady })
	if ready < 0 {
		return nil, 0
	}
	for _, s := range q.busy[:ready] {
		if patience := fetchPatience - time.Since(s.call.began); patience > 0 {
			return nil, patience
		}
	}
	return q.busy[ready], 0
}

// charge counts a step against a split's turn.
func (q *scheduler[P]) charge(s *split[P], records int) {
	if len(q.busy) == 1 && (len(q.queued) == 0 || !q.preempts) {
		return
	}
	if q.turn.of != s {
		q.turn.of, q.turn.began, q.turn.records = s, time.Now(), 0
	}
	if q.turn.records += records; q.turn.records < turnRecords && time.Since(q.turn.began) < turnTime {
		return
	}
	q.turn.of, q.busy = nil, append(without(q.busy, s), s)
	// The allowance doubles, since opening a split again may mean reading up to its position.
	if s.turns++; s.turns > s.allowedTurns && q.preempts && q.needsRoom() && q.mayYield(s) {
		s.yields, s.allowedTurns = true, 2*s.turns
	}
}

// close is called once the context has ended.
func (q *scheduler[P]) close() {
	q.calls.Wait()
	for _, s := range q.open {
		q.closeReader(s)
	}
}

func without[E comparable](list []E, e E) []E {
	if i := slices.Index(list, e); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
