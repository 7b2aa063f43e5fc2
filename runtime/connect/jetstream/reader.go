package jetstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	fetchMessages = 2048
	// fetchBytes bounds the prefetch. It grows only to fit a single larger message.
	fetchBytes     = 4 << 20
	largestMessage = 128 << 20
	// fetchTime is how long a dead consumer can pass for a quiet stream.
	fetchTime = 2 * time.Second

	warningInterval = 10 * time.Second
)

var errRecreated = errors.New("it was deleted and made again since the first start, so its sequences mean other messages; to read the new stream, start without the old checkpoints")

// An entry is the next thing in a stream. The sequences since the entry before
// have been removed, and so has its own if it has no message.
type entry struct {
	sequence uint64
	message  natsjs.Msg
	stored   time.Time
}

// A reader follows a stream through temporary consumers, and replaces one
// whenever it is in doubt. The server keeps no position that matters.
type reader struct {
	js      natsjs.JetStream
	stream  string
	log     *slog.Logger
	created time.Time
	through uint64 // the sequence of the latest entry

	consumer  natsjs.Consumer
	delivered uint64 // by consumer
	doubted   bool   // a delivery of consumer is missing
	maxBytes  int
	fetch     *fetch
}

// A fetch is one request for messages.
type fetch struct {
	messages <-chan natsjs.Msg
	err      func() error
	cancel   context.CancelFunc
	began    time.Time
	empty    bool
}

// retry calls try until it ends other than in a transient error, or ctx ends.
func (r *reader) retry(ctx context.Context, try func() error) error {
	for warned := (time.Time{}); ; {
		err := try()
		if r.js.Conn().IsClosed() && err != nil {
			return nats.ErrConnectionClosed
		}
		if !isTransient(err) || !pause(ctx, retryPause) {
			return err
		}
		if warned.IsZero() {
			warned = time.Now() // a brief failure is not worth a warning
		} else if time.Since(warned) > warningInterval {
			warned = time.Now()
			r.log.Warn("cannot reach a stream; still trying", "stream", r.stream, "error", err)
		}
	}
}

// inspect returns the stream's state, if it is still fit to be read.
func (r *reader) inspect(ctx context.Context, withDeleted bool) (*natsjs.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stream, err := r.js.Stream(ctx, r.stream)
	if err != nil {
		return nil, err
	}
	info := stream.CachedInfo()
	// A replica may deliver a message a moment before the leader counts it.
	lags := info.State.LastSeq < r.through && info.Created.Equal(r.created) && pause(ctx, retryPause)
	if lags || (withDeleted && info.State.NumDeleted > 0) {
		if info, err = stream.Info(ctx, natsjs.WithDeletedDetails(withDeleted)); err != nil {
			return nil, err
		}
	}
	switch {
	case info.Cluster != nil && info.Cluster.Name != "" && info.Cluster.Leader == "":
		return nil, errNoLeader
	case !r.created.IsZero() && !info.Created.Equal(r.created):
		return nil, errRecreated
	case info.Config.Retention != natsjs.LimitsPolicy:
		return nil, fmt.Errorf("its retention policy is %s, which drops messages once they are read, so they cannot be replayed; use limits",
			strings.ToLower(info.Config.Retention.String()))
	case info.State.LastSeq < r.through:
		return nil, fmt.Errorf("it ends at message %d, but was read up to %d: the server has lost messages", info.State.LastSeq, r.through)
	}
	return info, nil
}

// next blocks until there is an entry.
func (r *reader) next(ctx context.Context) (e entry, err error) {
	err = r.retry(ctx, func() (err error) {
		for found := false; !found && err == nil; {
			e, found, err = r.advance(ctx)
		}
		return err
	})
	return e, err
}

// ready returns an entry if one has arrived. It never waits for the server.
func (r *reader) ready() (entry, bool) {
	if r.fetch == nil || r.doubted || len(r.fetch.messages) == 0 {
		return entry{}, false
	}
	return r.accept(<-r.fetch.messages)
}

func (r *reader) advance(ctx context.Context) (e entry, found bool, err error) {
	if r.doubted {
		r.discard()
	}
	if r.fetch == nil {
		if err := r.request(ctx); err != nil {
			return entry{}, false, err
		}
	}
	select {
	case <-ctx.Done():
		return entry{}, false, ctx.Err()
	case message, ok := <-r.fetch.messages:
		if !ok {
			return r.finishFetch(ctx)
		}
		e, found = r.accept(message)
		return e, found, nil
	}
}

func (r *reader) request(ctx context.Context) error {
	if r.consumer == nil {
		if err := r.open(ctx); err != nil {
			return err
		}
	}
	// The fetch outlives this call, and ends with the reader.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTime)
	batch, err := r.consumer.Fetch(fetchMessages, natsjs.FetchMaxBytes(r.maxBytes), natsjs.FetchContext(ctx))
	if err != nil {
		cancel()
		return err
	}
	r.fetch = &fetch{messages: batch.Messages(), err: batch.Error, cancel: cancel, began: time.Now(), empty: true}
	return nil
}

// open inspects the stream twice: first so as to take nothing from a work queue,
// and then in case it was replaced in between.
func (r *reader) open(ctx context.Context) error {
	if _, err := r.inspect(ctx, false); err != nil {
		return err
	}
	request, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := r.js.CreateConsumer(request, r.stream, natsjs.ConsumerConfig{
		DeliverPolicy: natsjs.DeliverByStartSequencePolicy,
		OptStartSeq:   r.through + 1,
		AckPolicy:     natsjs.AckNonePolicy,
		Replicas:      1,
		MemoryStorage: true,
	})
	if err != nil {
		return err
	}
	r.consumer, r.delivered = consumer, 0
	if _, err = r.inspect(ctx, false); err != nil {
		r.discard()
	}
	return err
}

// accept tells a delivery that the network lost, which skips a number of the
// consumer's, from a removed message, which skips only one of the stream's.
func (r *reader) accept(message natsjs.Msg) (entry, bool) {
	meta, err := message.Metadata()
	if err != nil || meta.Sequence.Consumer != r.delivered+1 || meta.Sequence.Stream <= r.through {
		r.doubted = true
		return entry{}, false
	}
	r.delivered++
	r.through, r.fetch.empty = meta.Sequence.Stream, false
	return entry{r.through, message, meta.Timestamp}, true
}

// finishFetch finds out why a fetch brought nothing, if so.
func (r *reader) finishFetch(ctx context.Context) (e entry, found bool, err error) {
	f := r.fetch
	f.cancel()
	r.fetch = nil
	switch err := f.err(); {
	case !f.empty:
		return entry{}, false, nil
	case err != nil:
		r.discard()
		pause(ctx, retryPause)
	case time.Since(f.began) < fetchTime/2 && r.maxBytes < largestMessage:
		r.maxBytes *= 2 // the server answers at once if the next message does not fit
		return entry{}, false, nil
	}
	info, err := r.inspect(ctx, false)
	if err != nil || info.State.LastSeq == r.through {
		return entry{}, false, err
	}
	r.discard()
	return r.findRemoved(ctx)
}

// findRemoved looks for a gap that no later message reveals.
func (r *reader) findRemoved(ctx context.Context) (e entry, found bool, err error) {
	info, err := r.inspect(ctx, true)
	if err != nil {
		return entry{}, false, err
	}
	if first := info.State.FirstSeq; first > r.through+1 {
		r.through = first - 1
	} else if deleted, ok := findSpan(spansOf(info.State.Deleted), r.through+1); ok {
		r.through = deleted.Last
	} else {
		return entry{}, false, errUndelivered
	}
	return entry{sequence: r.through}, true, nil
}

// discard drops the consumer and what it has prefetched.
func (r *reader) discard() {
	if r.fetch != nil {
		r.fetch.cancel()
	}
	if r.consumer != nil && r.js.Conn().IsConnected() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = r.js.DeleteConsumer(ctx, r.stream, r.consumer.CachedInfo().Name) // or the server will, once it is idle
	}
	r.consumer, r.fetch, r.doubted = nil, nil, false
}
