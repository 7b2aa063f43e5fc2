// Package transport carries messages of any size between the workers of one
// epoch over core NATS, in order and exactly once.
//
// Core NATS may lose a message without telling anyone. A transport sends too
// little at a time to cause that, and notices when it happens all the same. It
// never sends a message again: a loss ends the epoch.
package transport

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

var (
	// ErrBroken is wrapped by the errors for messages that were or may have been lost.
	ErrBroken = errors.New("the link between workers is broken")
	// ErrDamaged is wrapped by the errors for a message that no worker of the epoch sent.
	ErrDamaged = errors.New("a message between workers is damaged")

	errClosed = fmt.Errorf("%w: this worker has left the epoch", ErrBroken)
)

const (
	// inboundBudget bounds what all senders together have in flight to one worker.
	// A server stalls publishers at 48 MiB pending, and cuts the reader off at 64.
	inboundBudget = 24 << 20
	maxWindow     = 4 << 20
	minWindow     = 8 * packetOverhead
	maxPiece      = 256 << 10

	heartbeat = 500 * time.Millisecond
	// silentBeats is high because leases decide who is alive. It catches a link that
	// has failed while both its ends can still renew theirs.
	silentBeats = 30
)

// A Config places a transport among the workers of an epoch.
type Config struct {
	// Prefix starts every subject. It is unique to the job and the epoch.
	Prefix          string
	Worker, Workers int
	// Deliver is given each message to keep. Its calls do not overlap. It must not
	// block, and must not call [Transport.Close].
	Deliver func(from int, message []byte)
	// Broken is called at most once, on a goroutine of its own, when the transport
	// fails. The error wraps [ErrBroken] or [ErrDamaged], or else
	// [nats.ErrPermissionViolation], which a new epoch would not cure.
	Broken func(error)
}

// A Transport is one worker's end of its links to all the others.
type Transport struct {
	nc     *nats.Conn
	config Config
	seed   uint64
	window uint64  // the cost that may be in flight on one link
	peers  []*peer // by worker; nil for this one
	sub    *nats.Subscription

	// alive ends with the first failure, or with Close.
	alive      context.Context
	fail       context.CancelCauseFunc
	muteBroken func() bool

	// due holds the peers that are owed a status, each at most once. It lets the
	// subscription's callback reply without waiting for the connection.
	due        chan *peer
	delivering sync.Mutex
	reporter   sync.WaitGroup
	closing    sync.Once
}

// Open subscribes, and starts to greet the other workers. It changes no setting
// or handler of the connection.
func Open(nc *nats.Conn, c Config) (*Transport, error) { return open(nc, c, heartbeat) }

func open(nc *nats.Conn, c Config, beat time.Duration) (*Transport, error) {
	t, err := newTransport(c)
	if err != nil {
		return nil, err
	}
	if limit := nc.MaxPayload(); limit <= headerSize && nc.IsConnected() {
		return nil, fmt.Errorf("the NATS server's max_payload of %d bytes is too small", limit)
	}
	t.nc = nc
	t.sub, err = nc.Subscribe(c.subject(c.Worker), func(m *nats.Msg) { t.receive(m.Data) })
	if err != nil {
		return nil, fmt.Errorf("%w: subscribing: %w", ErrBroken, err)
	}
	t.muteBroken = context.AfterFunc(t.alive, func() { c.Broken(context.Cause(t.alive)) })
	t.reporter.Go(func() { t.report(beat) })
	return t, nil
}

func newTransport(c Config) (*Transport, error) {
	if c.Worker < 0 || c.Worker >= c.Workers {
		return nil, fmt.Errorf("there is no worker %d among %d", c.Worker, c.Workers)
	}
	window := min(maxWindow, inboundBudget/max(1, c.Workers-1))
	if window < minWindow {
		return nil, fmt.Errorf("%d workers are too many: the limit is %d", c.Workers, inboundBudget/minWindow+1)
	}
	t := &Transport{
		config: c, seed: checksumSeed(c.Prefix, c.Worker, c.Workers), window: uint64(window),
		peers: make([]*peer, c.Workers), due: make(chan *peer, c.Workers),
	}
	t.alive, t.fail = context.WithCancelCause(context.Background())
	for worker := range t.peers {
		if worker != c.Worker {
			t.peers[worker] = &peer{worker: worker, subject: c.subject(worker), seed: checksumSeed(c.Prefix, worker, c.Workers)}
		}
	}
	return t, nil
}

func (c Config) subject(worker int) string { return c.Prefix + "." + strconv.Itoa(worker) }

// others yields the peers.
func (t *Transport) others(yield func(*peer) bool) {
	for _, p := range t.peers {
		if p != nil && !yield(p) {
			return
		}
	}
}

// Handshake returns when every other worker has shown that it hears this one.
func (t *Transport) Handshake(ctx context.Context) error {
	for p := range t.others {
		if err := t.await(ctx, p, func(s linkState) bool { return s.hearsUs }); err != nil {
			return fmt.Errorf("waiting for worker %d to answer: %w", p.worker, err)
		}
	}
	return nil
}

// Flush returns when the other workers have acknowledged everything sent so far.
// It fails if one has closed without doing so, but still waits for the rest.
func (t *Transport) Flush(ctx context.Context) error {
	targets := make([]uint64, len(t.peers))
	for p := range t.others {
		s := p.snapshot()
		if targets[p.worker] = s.published; s.acked < s.published {
			t.sendStatus(p, wantsReply)
		}
	}
	var unread error
	for p := range t.others {
		target := targets[p.worker]
		err := t.await(ctx, p, func(s linkState) bool { return s.acked >= target || s.left })
		switch {
		case p.snapshot().acked >= target:
		case err != nil:
			return fmt.Errorf("waiting for worker %d to acknowledge: %w", p.worker, err)
		default:
			unread = fmt.Errorf("%w: worker %d left before it had received everything", ErrBroken, p.worker)
		}
	}
	return unread
}

// Close acknowledges what was delivered, and unsubscribes. Once it has returned,
// Deliver is not called again. It does not wait for what was sent: see [Transport.Flush].
func (t *Transport) Close() {
	t.closing.Do(func() {
		t.muteBroken()
		t.delivering.Lock()
		t.fail(errClosed)
		t.delivering.Unlock()
		t.reporter.Wait()
		_ = t.sub.Unsubscribe() // fails only if the connection has closed
		for p := range t.others {
			t.sendStatus(p, goodbye)
		}
	})
}

// await returns when the link to p meets the condition.
func (t *Transport) await(ctx context.Context, p *peer, condition func(linkState) bool) error {
	for t.alive.Err() == nil {
		changed := p.unless(condition)
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-t.alive.Done():
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return context.Cause(t.alive)
}
