package jetstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	windowMessages = 1024
	windowBytes    = 4 << 20

	// ackWait doubles, so that copies do not pile up behind a slow link.
	ackWait        = 2 * time.Second
	longestAckWait = 8 * time.Second
	// ackPatience is within the default duplicate window, of two minutes.
	ackPatience = time.Minute
)

// A publisher sends messages until they are acknowledged. It takes the replies
// itself: the client's asynchronous publishing shares one window with the rest of
// the program, and by default keeps a place in it for ever when a reply is lost.
type publisher struct {
	js      natsjs.JetStream
	failRun func(error)
	inbox   string
	idStem  string
	replies *nats.Subscription
	busy    chan struct{} // wakes watch
	stop    context.CancelFunc
	watcher sync.WaitGroup

	mu         sync.Mutex
	pending    map[string]*outgoing // by reply subject
	bytes      int
	count      uint64
	reconnects uint64
	changed    chan struct{} // if someone waits for pending or err
	err        error
}

// An outgoing message awaits its acknowledgement.
type outgoing struct {
	*nats.Msg
	number  uint64
	size    int
	written time.Time
	due     time.Time // to be sent again
	wait    time.Duration
	cause   error // of the latest failure
}

func newPublisher(js natsjs.JetStream, failRun func(error)) (_ *publisher, err error) {
	p := &publisher{
		js: js, failRun: failRun, inbox: js.Conn().NewInbox() + ".", idStem: rand.Text() + "-",
		busy: make(chan struct{}, 1), pending: map[string]*outgoing{}, reconnects: js.Conn().Stats().Reconnects,
	}
	if p.replies, err = js.Conn().Subscribe(p.inbox+"*", p.onReply); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.watcher.Go(func() { p.watch(ctx) })
	return p, nil
}

func (p *publisher) close() {
	p.stop()
	p.watcher.Wait()
	_ = p.replies.Unsubscribe() // fails only on a closed connection
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.pending) // a late reply must not fail the run
}

// await returns when done, which is called under the lock, is true.
func (p *publisher) await(ctx context.Context, done func() bool) error {
	for {
		p.mu.Lock()
		if err := p.err; err != nil || done() {
			p.mu.Unlock()
			return err
		}
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *publisher) notifyLocked() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

func (p *publisher) flush(ctx context.Context) error {
	return p.await(ctx, func() bool { return len(p.pending) == 0 })
}

func (p *publisher) publish(ctx context.Context, message *nats.Msg) error {
	o := &outgoing{Msg: message, size: message.Size(), wait: ackWait, cause: nats.ErrTimeout}
	if err := p.await(ctx, func() bool { return p.admitLocked(o) }); err != nil {
		return err
	}
	select {
	case p.busy <- struct{}{}:
	default:
	}
	return p.send(o)
}

// admitLocked adds o to the window if it fits, or if the window is empty.
func (p *publisher) admitLocked(o *outgoing) bool {
	if n := len(p.pending); n == windowMessages || (n > 0 && p.bytes+o.size > windowBytes) {
		return false
	}
	p.count++
	number := strconv.FormatUint(p.count, 10)
	o.number, o.Reply, o.written = p.count, p.inbox+number, time.Now()
	o.due = o.written.Add(o.wait)
	if o.Header.Get(natsjs.MsgIDHeader) == "" {
		o.Header.Set(natsjs.MsgIDHeader, p.idStem+number) // so that sending it again stores no copy
	}
	p.pending[o.Reply] = o
	p.bytes += o.size
	return true
}

// send keeps out of the client's reconnect buffer, where each try would add a copy.
func (p *publisher) send(o *outgoing) error {
	conn, err := p.js.Conn(), nats.ErrDisconnected
	if conn.IsConnected() || conn.IsClosed() {
		err = conn.PublishMsg(o.Msg)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		err = fmt.Errorf("a message of %d bytes and its headers are over the server's max_payload of %d: %w", len(o.Data), conn.MaxPayload(), err)
	}
	if err == nil {
		return nil
	}
	return p.settle(o.Reply, err)
}

func (p *publisher) onReply(reply *nats.Msg) {
	var ack struct {
		Stream string           `json:"stream"`
		Error  *natsjs.APIError `json:"error"`
	}
	var err error
	switch malformed := json.Unmarshal(reply.Data, &ack); {
	case len(reply.Data) == 0 && reply.Header.Get("Status") == "503":
		err = nats.ErrNoResponders
	case ack.Error != nil:
		err = ack.Error
	case malformed != nil || ack.Stream == "":
		return // from a plain subscriber to the subject
	}
	_ = p.settle(reply.Subject, err) // it has failed the run
}

// settle records the outcome of a try, and returns the publisher's final error.
func (p *publisher) settle(reply string, outcome error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch o := p.pending[reply]; {
	case o == nil || p.err != nil:
	case outcome == nil:
		delete(p.pending, reply)
		p.bytes -= o.size
		p.notifyLocked()
	case isTransient(outcome):
		o.due, o.cause = time.Now(), outcome
	default:
		p.err = cannotPublish(o.Subject, outcome)
		p.failRun(p.err)
		p.notifyLocked()
	}
	return p.err
}

// watch sends overdue messages again, and sleeps while none is pending.
func (p *publisher) watch(ctx context.Context) {
	for {
		select {
		case <-p.busy:
		case <-ctx.Done():
			return
		}
		for more := true; more && pause(ctx, retryPause); {
			var overdue []*outgoing
			if overdue, more = p.overdue(); len(overdue) > 0 && p.resend(ctx, overdue) != nil {
				return
			}
		}
	}
}

// overdue returns the messages to send again, oldest first, and whether any is pending.
func (p *publisher) overdue() (overdue []*outgoing, pending bool) {
	now, reconnects := time.Now(), p.js.Conn().Stats().Reconnects
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, o := range p.pending {
		if reconnects != p.reconnects || !now.Before(o.due) {
			o.wait = min(2*o.wait, longestAckWait)
			o.due = now.Add(o.wait)
			overdue = append(overdue, o)
		}
	}
	p.reconnects = reconnects
	slices.SortFunc(overdue, func(a, b *outgoing) int { return cmp.Compare(a.number, b.number) })
	return overdue, len(p.pending) > 0
}

func (p *publisher) resend(ctx context.Context, overdue []*outgoing) error {
	if err := p.hopeless(ctx, overdue[0]); err != nil {
		if err := p.settle(overdue[0].Reply, err); err != nil {
			return err
		}
	}
	for _, o := range overdue {
		if err := cmp.Or(ctx.Err(), p.send(o)); err != nil {
			return err
		}
	}
	return nil
}

// hopeless returns why o is not worth another try, or nil. To a publish, a
// stream without a leader looks the same as no stream.
func (p *publisher) hopeless(ctx context.Context, o *outgoing) error {
	if time.Since(o.written) > ackPatience {
		p.mu.Lock()
		defer p.mu.Unlock()
		return fmt.Errorf("no acknowledgement in %s; check that the stream is up and the subject permitted (%s)", ackPatience, o.cause.Error())
	}
	if !p.js.Conn().IsConnected() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := p.js.StreamNameBySubject(ctx, o.Subject); errors.Is(err, natsjs.ErrStreamNotFound) {
		return fmt.Errorf("no stream takes this subject: %w", err)
	}
	return nil
}
