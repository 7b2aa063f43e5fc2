package engine

import "time"

const (
	// pollPeriod is how long a tuple of a busy link may go unnoticed. Go's timers
	// round it up to a millisecond in a process that is otherwise asleep.
	pollPeriod = 500 * time.Microsecond
	// eagerTuples is the most tuples per poll for which a link counts as quiet.
	eagerTuples = 4
)

// An inbox reads the links into one goroutine, a batch from each in turn.
//
// A sender wakes it for each full batch. For the tuples of a batch that is
// still filling, it asks the sender of a quiet link to wake it at once, and
// polls a busy link. Polling ends when every link is silent.
type inbox struct {
	*mailbox
	links []*cursor
	epoch time.Time
	// onMark is called when the next thing on a link is a mark.
	onMark func(*cursor, mark)
	// onIdle is called before the goroutine sleeps.
	onIdle func()

	watched  []*cursor
	nextPoll time.Duration
	timer    *time.Timer
	timerSet bool

	handled counter
	busy    counter // nanoseconds
}

// add makes c the inbox's end of a link.
func (in *inbox) add(c *cursor, r reader, p *port, sender TaskID, shape *linkShape) {
	c.reader, c.port, c.sender = r, p, sender
	c.pacer.limit, c.eager = shape.maxGrant, eagerTuples
	p.cursor = c
	p.asked.Store(true)
	in.links = append(in.links, c)
}

// open readies the inbox once all of its links are joined.
func (in *inbox) open(m *mailbox) {
	m.init(len(in.links))
	in.mailbox, in.epoch = m, time.Now()
	for _, c := range in.links {
		c.port.grant, c.port.ready = c.pacer.proven(in), m.ready
	}
}

func (in *inbox) now() time.Duration { return time.Since(in.epoch) }

// step reads from one link, or sleeps until there is one to read or a signal.
// It returns the signals that its caller has to deal with.
func (in *inbox) step() signal {
	if in.interrupted() {
		signals := in.take()
		if signals&signalPoll != 0 {
			in.timerSet = false
			in.pollIfDue(in.now())
		}
		return signals &^ signalPoll
	}
	if len(in.ready) == 0 {
		in.onIdle()
		if len(in.watched) > 0 && !in.timerSet {
			in.setTimer()
		}
	}
	c := <-in.ready
	in.received(c)
	if c != nil && !c.closed {
		in.read(c)
	}
	return 0
}

func (in *inbox) setTimer() {
	in.timerSet = true
	if wait := in.nextPoll - in.now(); in.timer == nil {
		in.timer = time.AfterFunc(wait, func() { in.raise(signalPoll) })
	} else {
		in.timer.Reset(wait)
	}
}

func (in *inbox) stop() {
	if in.timer != nil {
		in.timer.Stop()
	}
}

func (in *inbox) read(c *cursor) {
	// The count is loaded before the mark, so that no tuple passes its mark.
	limit := c.port.sent.load()
	m := c.port.mark.Load()
	if m != nil {
		limit = min(limit, m.position)
	}
	start, before := in.now(), c.read
	c.reader.recycle(in)
	if c.read < limit {
		c.reader.handle(limit)
	}
	now := in.now()
	c.pacer.record(int(c.read-before), now-start)
	in.handled.set(in.handled.own() + c.read - before)
	in.busy.set(in.busy.own() + uint64(now-start))
	c.reader.recycle(in)

	c.askedAtPoll = false
	if !c.watched {
		if len(in.watched) == 0 {
			in.nextPoll = now + pollPeriod
		}
		c.watched, in.watched = true, append(in.watched, c)
	}
	switch {
	case m != nil && c.read == m.position && c.port.mark.CompareAndSwap(m, nil):
		in.onMark(c, m.mark)
	case m != nil || c.read < limit:
		c.port.notify()
	case c.eager > 0:
		c.eager--
		c.port.asked.Store(true)
		if c.unread() {
			c.port.notify()
		}
	}
	in.pollIfDue(now)
}

func (in *inbox) pollIfDue(now time.Duration) {
	if now >= in.nextPoll {
		in.nextPoll = now + pollPeriod
		in.poll()
	}
}

// poll looks for tuples that no sender has announced. A link is let go only
// when it is still empty one poll after its sender was asked to announce the
// next: a sender may have missed the request while its count was on the way.
func (in *inbox) poll() {
	kept := in.watched[:0]
	for _, c := range in.watched {
		tuples := c.read - c.readAtPoll
		c.readAtPoll, c.eager = c.read, 0
		if tuples <= eagerTuples {
			c.eager = eagerTuples
		}
		switch {
		case c.closed:
			c.watched = false
		case c.unread():
			c.port.notify()
		case c.askedAtPoll:
			c.watched = false
		case c.eager > 0:
			c.askedAtPoll = true
			c.port.asked.Store(true)
		}
		if c.watched {
			kept = append(kept, c)
		}
	}
	in.watched = kept
}
