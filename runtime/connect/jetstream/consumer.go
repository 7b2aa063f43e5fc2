package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	pullMessages = 2048
	// pullBytes bounds the prefetch. It grows only to fit a single larger message.
	pullBytes      = 4 << 20
	largestMessage = 128 << 20
	pullTime       = 2 * time.Second
	heartbeat      = pullTime / 4
	// pullStatuses is room for the heartbeats and the last words of a pull.
	pullStatuses = 16
	// idleTime is how long the server keeps the consumer of a run that was killed.
	idleTime = 5 * time.Second
)

// An entry is the next thing in a stream. The sequences since the entry before
// have been removed, and so has its own if it has no message.
type entry struct {
	sequence uint64
	message  *nats.Msg
	stored   time.Time
}

// A consumer gives a stream's entries in order, until it is in any doubt. It is
// temporary: the server keeps no position that matters.
//
// It makes its own pull requests. The client's take a stored message that is empty
// and has a Status header for the server's answer, and hide what a heartbeat says.
type consumer struct {
	js           natsjs.JetStream
	stream, name string
	inbox        *nats.Subscription
	arrivals     chan *nats.Msg
	batch        int
	maxBytes     int

	pulls     int
	pull      pull
	delivered uint64
	through   uint64 // the sequence of the latest entry
	pending   uint64 // how many messages the server last said were to come
	next      entry  // has arrived, unless its sequence is 0
	worked    bool   // it has had a message or a heartbeat
	err       error  // why it must be replaced
}

// A pull is the latest request for messages.
type pull struct {
	reply           string
	open            bool
	messages, bytes int    // still to come, at most
	after           uint64 // the consumer's through when it was made
	expired         bool
}

// newConsumer makes a consumer of what follows a sequence.
func newConsumer(ctx context.Context, js natsjs.JetStream, stream natsjs.StreamConfig, through uint64) (*consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	made, err := js.CreateConsumer(ctx, stream.Name, natsjs.ConsumerConfig{
		DeliverPolicy: natsjs.DeliverByStartSequencePolicy,
		OptStartSeq:   through + 1,
		AckPolicy:     natsjs.AckNonePolicy,
		Replicas:      1,
		MemoryStorage: true,
		// The stream's limit would be the default too, and may be days.
		InactiveThreshold: min(idleTime, cmp.Or(stream.ConsumerLimits.InactiveThreshold, idleTime)),
	})
	if err != nil {
		return nil, err
	}
	info := made.CachedInfo()
	c := &consumer{
		js: js, stream: stream.Name, name: info.Name, through: through, pending: info.NumPending,
		// The server writes its max_request_batch into the configuration.
		batch: min(pullMessages, cmp.Or(info.Config.MaxRequestBatch, pullMessages)), maxBytes: pullBytes,
		arrivals: make(chan *nats.Msg, pullMessages+pullStatuses),
	}
	c.inbox, err = js.Conn().ChanSubscribe(js.Conn().NewInbox()+".*", c.arrivals)
	return c, err
}

func (c *consumer) close() {
	_ = c.inbox.Unsubscribe() // fails only on a closed connection
	if c.js.Conn().IsConnected() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = c.js.DeleteConsumer(ctx, c.stream, c.name) // or the server will, once it is idle
	}
}

// request makes a pull, unless one is open.
func (c *consumer) request() error {
	if c.pull.open {
		return nil
	}
	c.pulls++
	c.pull = pull{
		reply: strings.TrimSuffix(c.inbox.Subject, "*") + strconv.Itoa(c.pulls),
		open:  true, messages: c.batch, bytes: c.maxBytes, after: c.through,
	}
	return c.js.Conn().PublishRequest(apiPrefix(c.js)+"CONSUMER.MSG.NEXT."+c.stream+"."+c.name, c.pull.reply,
		fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"expires":%d,"idle_heartbeat":%d}`, c.batch, c.maxBytes, pullTime, heartbeat))
}

func apiPrefix(js natsjs.JetStream) string {
	switch options := js.Options(); {
	case options.APIPrefix != "":
		return strings.TrimSuffix(options.APIPrefix, ".") + "."
	case options.Domain != "":
		return "$JS." + options.Domain + ".API."
	}
	return natsjs.DefaultAPIPrefix
}

// wait blocks until the open pull brings anything, if only a heartbeat.
func (c *consumer) wait(ctx context.Context) {
	select {
	case arrival := <-c.arrivals:
		c.receive(arrival)
	case <-time.After(requestTimeout):
		c.err = errSilentConsumer
	case <-ctx.Done():
	}
}

// ready reports whether there is an entry to take. It never waits.
func (c *consumer) ready() bool {
	for c.next.sequence == 0 && c.err == nil && len(c.arrivals) > 0 {
		c.receive(<-c.arrivals)
	}
	return c.next.sequence != 0
}

func (c *consumer) take() (e entry) {
	e, c.next = c.next, entry{}
	return e
}

// first waits for the consumer's first entry.
func (c *consumer) first(ctx context.Context) (entry, error) {
	for !c.ready() {
		if c.pull.expired {
			return entry{}, errUndelivered
		}
		if err := cmp.Or(c.err, ctx.Err(), c.request()); err != nil {
			return entry{}, err
		}
		c.wait(ctx)
	}
	return c.take(), nil
}

// receive goes by the reply subject, which only a stored message has.
func (c *consumer) receive(arrival *nats.Msg) {
	if arrival.Reply != "" {
		c.err = c.onMessage(arrival)
	} else if arrival.Subject == c.pull.reply {
		c.err = c.onStatus(arrival.Header)
	}
}

// onMessage tells a delivery that the network lost, which skips a number of the
// consumer's, from a removed message, which skips only one of the stream's.
func (c *consumer) onMessage(message *nats.Msg) error {
	meta, err := message.Metadata()
	if err != nil || meta.Sequence.Consumer != c.delivered+1 || meta.Sequence.Stream <= c.through {
		return errLostDelivery
	}
	c.delivered++
	c.through, c.pending, c.worked = meta.Sequence.Stream, meta.NumPending, true
	c.next = entry{c.through, message, meta.Timestamp}
	c.pull.messages--
	c.pull.bytes -= message.Size()
	c.pull.open = c.pull.open && c.pull.messages > 0 && c.pull.bytes > 0
	return nil
}

func (c *consumer) onStatus(header nats.Header) error {
	switch status, reason := header.Get("Status"), header.Get("Description"); {
	case status == "100":
		return c.onHeartbeat(header)
	case status == "408":
		c.pull.open, c.pull.expired = false, true
	case reason == "Batch Completed":
		c.pull.open = false
	case reason == "Message Size Exceeds MaxBytes" && c.maxBytes < largestMessage:
		if c.pull.open = false; c.pull.messages == c.batch {
			c.maxBytes *= 2
		}
	case status == "503":
		return nats.ErrNoResponders
	case reason == "Consumer Deleted" || reason == "Leadership Change" || reason == "Server Shutdown":
		return fmt.Errorf("%w: %s", errLostConsumer, reason)
	default:
		return errors.New("the server refuses a request for messages: " + status + " " + reason)
	}
	return nil
}

// onHeartbeat learns how far the consumer has looked and found nothing, which
// shows a gap that no later message reveals.
func (c *consumer) onHeartbeat(header nats.Header) error {
	if header.Get("Nats-Last-Consumer") != strconv.FormatUint(c.delivered, 10) {
		return errLostDelivery
	}
	c.pending, c.worked = 0, true
	if passed, err := strconv.ParseUint(header.Get("Nats-Last-Stream"), 10, 64); err == nil && passed > c.through {
		c.through, c.next = passed, entry{sequence: passed}
	}
	return nil
}
