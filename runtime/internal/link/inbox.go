package link

import (
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/invariants"
)

const (
	// pollPeriod is how long a tuple of a busy link may go unnoticed. Go's timers
	// round it up to a millisecond in a process that is otherwise asleep.
	pollPeriod = 500 * time.Microsecond
	// eagerTuples is the most tuples per poll for which a link counts as quiet.
	eagerTuples = 4
)

// An Owner is the code that steps an [Inbox].
type Owner interface {
	// OnBarrier is called when the next thing on a link is a barrier. Reading
	// goes on after it, unless the link is paused.
	OnBarrier(*ReceiverState, Barrier)
	// OnIdle is called when there is nothing to read, and OnWake after the sleep that follows.
	OnIdle()
	OnWake()
}

// An Inbox reads links into one goroutine, a batch from each in turn. It belongs
// to that goroutine, except for its Mailbox and its figures.
//
// # The wake-up protocol
//
// Waking the receiver for each tuple would cost more than the tuple. So a sender
// notifies it, by putting the link in its ready queue, only for a sealed batch,
// for a barrier, and for the first tuple after the receiver has asked. The
// receiver asks on a quiet link. It watches any link that it has just read,
// which is to say that it polls it, and stops once the link is silent.
//
// Invariants:
//
//  1. The ready queue has each link at most once, and at most one nil for
//     signals. It has room for that, so waking the receiver never blocks.
//  2. When the receiver sleeps, each link is queued, paused, watched or asked.
//     All count as paused while the inbox is [Suspended].
//  3. When it sleeps with a watched link, the poll timer is set.
//  4. No tuple is read before a barrier that was placed ahead of it.
//
// 1 holds because only the goroutine that turns queued (or waking) from false to
// true sends, and the receiver turns it back only after it has received.
//
// 2 and 3 say that no tuple is overlooked: a queued link is about to be read, a
// paused one is queued when it resumes, a watched one is polled within pollPeriod,
// and the sender of an asked one notifies. 2 holds because a link starts out
// asked, read leaves it watched, and poll lets it go only if it is paused, or was
// asked at an earlier poll and is still empty.
//
// That earlier poll is the subtle part. The sender stores its count and then loads
// asked; the receiver stores asked and then loads the count. [Counter.Set] has no
// fence, so each may miss the other's store. But a store is visible long before
// the next poll. So by then either the receiver sees the tuple, or the tuple
// comes after the request and its sender sees that.
//
// 4 holds because read loads the count first and the barrier second. The sender
// stores them in the other order, so a count that includes a tuple after a
// barrier comes with that barrier.
type Inbox struct {
	Mailbox
	owner   Owner
	clock   Clock
	links   []*ReceiverState
	handled uint64
	mode    Mode

	watched  []*ReceiverState
	nextPoll time.Duration
	timer    *time.Timer
	timerSet bool

	// Busy runs while consumers do.
	Busy Stopwatch
}

// A Mode says what an [Inbox] reads its links for.
type Mode uint8

const (
	// Handling is the usual mode.
	Handling Mode = iota
	// ReadingAhead has consumers that only put tuples aside. Their speed earns no credit.
	ReadingAhead
	// Suspended reads no link, so a step only waits for a signal.
	Suspended
)

// SetMode takes effect with the next turn of a link.
func (in *Inbox) SetMode(mode Mode) {
	if mode == in.mode {
		return
	}
	for _, r := range in.links {
		if r.credit.ahead = 0; in.mode == Suspended {
			r.sender.notify()
		}
	}
	in.mode = mode
}

// IsReady reports whether Step has something to do without sleeping.
func (in *Inbox) IsReady() bool { return in.Interrupted() || len(in.ready) > 0 }

// WhileBusy counts the time of work that is done outside a step.
func (in *Inbox) WhileBusy(work func()) {
	in.Busy.start(in.clock.Now())
	work()
	in.Busy.stop(in.clock.Now())
}

func (in *Inbox) skips(r *ReceiverState) bool { return r.paused || in.mode == Suspended }

// Add makes a link from s to r, whose tuples come through reader.
func (in *Inbox) Add(s *SenderState, shape *Shape, r *ReceiverState, reader Reader) {
	r.reader, r.sender, r.eager, r.askedAtPoll = reader, s, eagerTuples, true
	r.credit.limit = shape.Tuples
	r.credit.granted.Set(FirstGrant)
	s.receiver = r
	s.asked.Store(true)
	in.links = append(in.links, r)
}

// Open readies the inbox once it has all of its links, and before any is used.
// An inbox that is never stepped needs no owner.
func (in *Inbox) Open(owner Owner, clock Clock) {
	in.owner, in.clock, in.ready = owner, clock, make(chan *ReceiverState, len(in.links)+1)
	for _, r := range in.links {
		r.sender.ready = in.ready
	}
}

// Links returns the links in the order that they were added.
func (in *Inbox) Links() []*ReceiverState { return in.links }

// Step reads from one link, or sleeps until there is one to read or a signal.
// It returns the signals that its caller has to deal with.
func (in *Inbox) Step() Signal {
	if in.Interrupted() {
		signals := in.Take()
		if signals&signalPoll != 0 {
			in.timerSet = false
			in.pollIfDue(in.clock.Now())
		}
		return signals &^ signalPoll
	}
	var r *ReceiverState
	if len(in.ready) > 0 {
		r = <-in.ready
	} else {
		r = in.sleep()
	}
	in.dequeued(r)
	if r != nil && !in.skips(r) {
		in.read(r)
	}
	return 0
}

// Close stops the poll timer.
func (in *Inbox) Close() {
	if in.timer != nil {
		in.timer.Stop()
	}
}

func (in *Inbox) sleep() *ReceiverState {
	in.owner.OnIdle()
	if len(in.watched) > 0 && !in.timerSet {
		in.setTimer()
	}
	if invariants.Enabled {
		for _, r := range in.links {
			invariants.Check(r.sender.queued.Load() || in.skips(r) || r.watched || r.askedAtPoll, "a sleeping inbox will hear of every link")
			invariants.Check(!r.watched || in.timerSet, "a sleeping inbox polls the links that it watches")
		}
	}
	r := <-in.ready
	in.owner.OnWake()
	return r
}

func (in *Inbox) setTimer() {
	in.timerSet = true
	if wait := in.nextPoll - in.clock.Now(); in.timer == nil {
		in.timer = time.AfterFunc(wait, func() { in.Raise(signalPoll) })
	} else {
		in.timer.Reset(wait)
	}
}

func (in *Inbox) read(r *ReceiverState) {
	var watermark int64
	if t := r.sender.time; t != nil {
		watermark = t.slot.Load()
	}
	limit := r.sender.sent.Load()
	b := r.sender.barrier.Load()
	if b != nil {
		// The count may be older than the barrier, but the barrier's own is as good.
		limit, watermark = b.position, b.watermark
	}
	now := in.consume(r, limit, watermark)
	if invariants.Enabled {
		invariants.Check(r.read <= limit, "no tuple passes a barrier")
	}

	r.askedAtPoll = false
	if !r.watched {
		if len(in.watched) == 0 {
			in.nextPoll = now + pollPeriod
		}
		r.watched, in.watched = true, append(in.watched, r)
	}
	switch {
	case b != nil && r.read == b.position && r.sender.barrier.CompareAndSwap(b, nil):
		if in.owner.OnBarrier(r, b.Barrier); !r.paused {
			r.sender.notify()
		}
	case b != nil || r.read < limit:
		r.sender.notify()
	case r.eager > 0:
		r.eager--
		r.ask()
		if r.hasUnread() {
			r.sender.notify()
		}
	}
	in.pollIfDue(now)
}

// consume gives the reader its turn, and returns the time when that ended.
// What a watermark sets off counts as work on the link's tuples.
func (in *Inbox) consume(r *ReceiverState, limit uint64, watermark int64) time.Duration {
	start, tuples, timed := in.clock.Now(), 0, r.sender.time
	isAhead := in.mode == ReadingAhead
	in.Busy.start(start)
	r.reader.Recycle(in)
	if end := limit; r.read < limit {
		if timed != nil {
			end = timed.sameOrigin(r.read, limit)
		}
		tuples = r.reader.Read(r.read, end)
	}
	if timed != nil {
		timed.pass(r.read+uint64(tuples), placedWatermark{watermark, limit})
	}
	now := in.clock.Now()
	if isAhead {
		r.credit.ahead += tuples
	} else {
		r.credit.record(tuples, now-start)
	}
	in.handled += uint64(tuples)
	r.read += uint64(tuples)
	r.handled.Set(r.read)
	in.Busy.stop(now)
	r.reader.Recycle(in)
	return now
}

func (in *Inbox) pollIfDue(now time.Duration) {
	if now >= in.nextPoll {
		in.nextPoll = now + pollPeriod
		in.poll()
	}
}

// poll looks for tuples that no sender has announced.
func (in *Inbox) poll() {
	kept := in.watched[:0]
	for _, r := range in.watched {
		tuples := r.read - r.readAtPoll
		r.readAtPoll, r.eager = r.read, 0
		if tuples <= eagerTuples && !r.sender.time.hasMoved() {
			r.eager = eagerTuples
		}
		switch {
		case in.skips(r):
			r.watched = false
		case r.hasUnread():
			r.sender.notify()
		case r.askedAtPoll:
			r.watched = false
		case r.eager > 0:
			r.askedAtPoll = true
			r.ask()
		}
		if r.watched {
			kept = append(kept, r)
		}
	}
	in.watched = kept
}
