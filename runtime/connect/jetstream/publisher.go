package jetstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	windowMessages = 1024
	windowBytes    = 4 << 20
)

// A publisher sends messages until they are acknowledged. It takes the replies
// itself: the client's asynchronous publishing shares one window with the rest of
// the program, and by default keeps a place in it for ever when a reply is lost.
type publisher struct {
	js      natsjs.JetStream
	streams *streamFinder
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
	cause   error // why the latest try failed, or nil if it has had no answer

	ownID   bool // the publisher made its id
	resent  bool
	stuck   int  // how many answers in a row were errOnlyIDKnown
	ignored bool // a try has had no answer, so something takes the subject
	foreign bool // something other than a stream has answered
}

func newPublisher(js natsjs.JetStream, log *slog.Logger, failRun func(error)) (_ *publisher, err error) {
	p := &publisher{
		js: js, streams: newStreamFinder(js, log), failRun: failRun, inbox: js.Conn().NewInbox() + ".", idStem: rand.Text() + "-",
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
	clear(p.pending) // a late reply must not fail the run
	p.mu.Unlock()
	p.streams.close()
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
	o := &outgoing{Msg: message, size: message.Size(), wait: ackWait}
	if err := p.await(ctx, func() bool { return p.admitLocked(o) }); err != nil {
		return err
	}
	select {
	case p.busy <- struct{}{}:
	default:
	}
	return p.send(o, message)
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
	if o.ownID = o.Header.Get(natsjs.MsgIDHeader) == ""; o.ownID {
		o.Header.Set(natsjs.MsgIDHeader, p.idStem+number) // so that sending it again stores no copy
	}
	p.pending[o.Reply] = o
	p.bytes += o.size
	return true
}

// send keeps out of the client's reconnect buffer, where each try would add a copy.
func (p *publisher) send(o *outgoing, message *nats.Msg) error {
	conn, err := p.js.Conn(), nats.ErrDisconnected
	if conn.IsConnected() || conn.IsClosed() {
		err = conn.PublishMsg(message)
	}
	if errors.Is(err, nats.ErrMaxPayload) {
		err = fmt.Errorf("a message of %d bytes and its headers are over the server's max_payload of %d: %w", len(o.Data), conn.MaxPayload(), err)
	}
	if err == nil {
		return nil
	}
	return p.fail(o, err)
}

func (p *publisher) onReply(reply *nats.Msg) {
	var ack struct {
		natsjs.PubAck
		Error *natsjs.APIError `json:"error"`
	}
	malformed := json.Unmarshal(reply.Data, &ack)
	p.mu.Lock()
	defer p.mu.Unlock()
	switch o := p.pending[reply.Subject]; {
	case o == nil:
	case len(reply.Data) == 0 && reply.Header.Get("Status") == "503":
		p.failLocked(o, nats.ErrNoResponders)
	case ack.Error != nil:
		p.failLocked(o, ack.Error)
	case malformed != nil || ack.Stream == "":
		o.foreign = true // a plain subscriber to the subject
	case ack.Sequence == 0:
		// A 2.10 cluster notes an id before it stores the message, and calls a second
		// try a duplicate whether or not the first has been stored, or ever will be.
		p.failLocked(o, errOnlyIDKnown)
	default:
		p.streams.acknowledged(ack.PubAck, !o.ownID || o.resent)
		delete(p.pending, o.Reply)
		p.bytes -= o.size
		p.notifyLocked()
	}
}

// fail records that a try has failed, and returns the publisher's final error.
func (p *publisher) fail(o *outgoing, cause error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failLocked(o, cause)
	return p.err
}

func (p *publisher) failLocked(o *outgoing, cause error) {
	switch {
	case p.pending[o.Reply] == nil || p.err != nil:
	case isTransient(cause):
		o.due, o.cause = time.Now(), cause
		if o.stuck++; !errors.Is(cause, errOnlyIDKnown) {
			o.stuck = 0
		}
	default:
		p.err = cannotPublish(o.Subject, cause)
		p.failRun(p.err)
		p.notifyLocked()
	}
}
