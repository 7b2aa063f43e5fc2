package jetstream

import (
	"context"
	"io"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A reader follows a stream for one task, and replaces its consumer whenever that is in doubt.
type reader struct {
	source   *source
	position position
	// fresh says that the input has yet to begin. A stream at its limits drops its
	// oldest message all the time, so it begins with the first that can really be had.
	fresh bool

	consumer  *consumer
	last      uint64 // the stream's last sequence at the latest inspection
	owed      uint64 // what last was when the latest pull was made
	inspected time.Time
	origins   originWatch
	lookout   *lookout
	isCopy    bool
}

func (r *reader) Fetch(ctx context.Context) error {
	if r.position.atEnd() {
		return io.EOF
	}
	for ctx.Err() == nil {
		if r.consumer != nil && r.consumer.ready() {
			return nil
		}
		if err := r.request(ctx); err != nil {
			return r.source.classify(err)
		}
		if r.isCaughtUp() {
			return connect.ErrCaughtUp
		}
		r.consumer.wait(ctx)
	}
	return ctx.Err()
}

// Wait needs the open pull that Fetch leaves when it is caught up.
func (r *reader) Wait(ctx context.Context) {
	if r.source.isTimed {
		// An outage must not pass for idle time, so a missed heartbeat has it looked for.
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer time.AfterFunc(2*heartbeat, func() {
			if !r.source.js.Conn().IsConnected() {
				cancel()
			}
		}).Stop()
	}
	r.consumer.wait(ctx)
}

// isCaughtUp trusts the consumer's count only while its pull is open, since new
// messages then come at once. Between two pulls, request inspects the stream.
func (r *reader) isCaughtUp() bool {
	return r.consumer.pending == 0 && r.position.Through >= r.last && r.origins.caughtUp && r.source.js.Conn().IsConnected()
}

// request sees to it that a sound consumer has a pull open.
func (r *reader) request(ctx context.Context) error {
	c := r.consumer
	if c != nil && c.err != nil {
		if !c.worked {
			return c.err
		}
		r.discard()
	}
	var err error
	switch {
	case r.consumer == nil:
		err = r.open(ctx)
	case c.pull.expired && c.pull.after == c.through && c.through < r.owed:
		err = errUndelivered
	case c.pending == 0 && (!c.pull.open || r.isCopy && time.Since(r.inspected) > retryPause):
		err = r.inspect(ctx)
	}
	if err != nil {
		return err
	}
	if !r.consumer.pull.open {
		r.owed = r.last
		r.lookout.postpone()
	}
	return r.consumer.request()
}

// open inspects the stream twice: first so as to take nothing from a work queue,
// and then in case it was replaced in between.
func (r *reader) open(ctx context.Context) error {
	info, err := r.source.verify(ctx, &r.position)
	if err != nil {
		return err
	}
	c, err := newConsumer(ctx, r.source.js, info.Config, r.position.Through)
	if err != nil {
		return err
	}
	r.consumer = c
	return r.inspect(ctx)
}

func (r *reader) inspect(ctx context.Context) error {
	info, err := r.source.verify(ctx, &r.position)
	if err != nil {
		return err
	}
	r.last, r.inspected, r.isCopy = info.State.LastSeq, time.Now(), isCopy(info)
	r.origins.observe(info)
	return nil
}

func (r *reader) Emit() (more bool, err error) {
	if r.position.atEnd() || !r.consumer.ready() {
		return false, nil
	}
	e, p := r.consumer.take(), &r.position
	missing := e.sequence
	if e.message != nil {
		missing--
	}
	if r.fresh {
		r.fresh, p.Through = false, missing
		r.source.giveUp = time.Time{}
	}
	if missing > p.Through {
		if lost, ok := p.skip(missing); ok {
			if err := r.source.removed(lost); err != nil {
				return false, err
			}
		}
	}
	if e.message == nil {
		return true, nil
	}
	p.Through, p.Latest = e.sequence, fingerprint{e.sequence, e.stored.UnixNano()}
	if p.wants(e.sequence) {
		err = r.source.deliver(e)
	}
	return true, err
}

func (r *reader) Position() position {
	r.position.forgetPassed()
	return r.position
}

// Extent takes the task's part of the messages to come for an even one.
func (r *reader) Extent() connect.Extent {
	p := &r.position
	last := p.Through
	if r.consumer != nil {
		if len(r.consumer.arrivals) > 0 {
			r.lookout.lookIfDue()
		}
		last = max(r.consumer.through+r.consumer.pending, r.lookout.end.Load())
	} else if !p.atEnd() {
		return connect.Extent{Size: -1}
	}
	if p.End != nil {
		last = max(p.Through, min(last, *p.End))
	}
	return connect.Extent{Read: int64(p.share.upTo(p.Through)), Size: int64(p.share.upTo(last))}
}

func (r *reader) Close() error {
	r.lookout.close()
	r.discard()
	return nil
}

func (r *reader) discard() {
	if r.consumer != nil {
		r.consumer.close()
		r.consumer = nil
	}
}
