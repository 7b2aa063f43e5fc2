package jetstream

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
)

// lookupTimeout is short because a request that is not permitted gets no answer.
const lookupTimeout = 2 * time.Second

// A streamFinder asks about the streams that a sink publishes to. The sink knows
// only subjects, and learns from acknowledgements which streams, of which domain, take them.
type streamFinder struct {
	js     natsjs.JetStream
	log    *slog.Logger
	ctx    context.Context
	stop   context.CancelFunc
	checks sync.WaitGroup

	mu      sync.Mutex
	latest  streamName // gave the latest acknowledgement
	checked map[streamName]bool
}

type streamName struct{ domain, name string }

func newStreamFinder(js natsjs.JetStream, log *slog.Logger) *streamFinder {
	ctx, stop := context.WithCancel(context.Background())
	return &streamFinder{js: js, log: log, ctx: ctx, stop: stop, checked: map[streamName]bool{}}
}

func (f *streamFinder) close() {
	f.stop()
	f.checks.Wait()
}

// acknowledged notes a stream. If a message relied on its duplicate window, that is checked in the background.
func (f *streamFinder) acknowledged(ack natsjs.PubAck, needsWindow bool) {
	stream := streamName{ack.Domain, ack.Stream}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest = stream; needsWindow && !f.checked[stream] {
		f.checked[stream] = true
		f.checks.Go(func() { f.checkWindow(stream) })
	}
}

func (f *streamFinder) hasAcknowledged() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest.name != ""
}

func (f *streamFinder) checkWindow(stream streamName) {
	ctx, cancel := context.WithTimeout(f.ctx, lookupTimeout)
	defer cancel()
	switch handle, err := f.in(stream.domain).Stream(ctx, stream.name); {
	case f.ctx.Err() != nil:
	case err != nil:
		f.log.Info("cannot check a stream's duplicate window; that needs the permission to ask for its info", "stream", stream.name, "error", err)
	case handle.CachedInfo().Config.Duplicates == 0:
		f.log.Warn("a stream has no duplicate window, so it ignores message ids and stores what is sent twice; set its duplicate_window", "stream", stream.name)
	}
}

// lacks reports whether the server says that no stream takes a subject.
func (f *streamFinder) lacks(ctx context.Context, subject string) bool {
	if !f.js.Conn().IsConnected() {
		return false
	}
	f.mu.Lock()
	domain := f.latest.domain
	f.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	_, err := f.in(domain).StreamNameBySubject(ctx, subject)
	return errors.Is(err, natsjs.ErrStreamNotFound)
}

// in returns the API of a domain. A prefix of the program's own is taken to lead there.
func (f *streamFinder) in(domain string) natsjs.JetStream {
	if f.js.Options().APIPrefix == "" {
		if js, err := natsjs.NewWithDomain(f.js.Conn(), domain); err == nil { // which fails for no domain
			return js
		}
	}
	return f.js
}
