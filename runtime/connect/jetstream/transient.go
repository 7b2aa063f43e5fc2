package jetstream

import (
	"context"
	"errors"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/natserr"
)

const (
	// requestTimeout is short because a request made during an election gets no answer.
	requestTimeout = 3 * time.Second
	retryPause     = 250 * time.Millisecond
	// closeTimeout bounds the tidying up that an abort waits for.
	closeTimeout = 200 * time.Millisecond
)

var (
	errNoJetStream = errors.New("the JetStream is nil")
	errNoLeader    = errors.New("the stream has no leader")
	errUndelivered = errors.New("the stream has messages that its consumer does not deliver")
)

// isTransient reports whether a reconnect or an election may cure err.
func isTransient(err error) bool {
	return natserr.IsTransient(err) || errors.Is(err, errNoLeader) || errors.Is(err, errUndelivered)
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
