package jetstream

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	// requestTimeout is short because a request made during an election gets no answer.
	requestTimeout = 3 * time.Second
	retryPause     = 250 * time.Millisecond
	// closeTimeout bounds the tidying up that an abort waits for.
	closeTimeout = 200 * time.Millisecond
)

// The server's error codes that the client has no names for.
const (
	codeNoPeers          natsjs.ErrorCode = 10005
	codeUnavailable      natsjs.ErrorCode = 10008
	codeNotLeader        natsjs.ErrorCode = 10009
	codeStreamOffline    natsjs.ErrorCode = 10118
	codeDuplicatePending natsjs.ErrorCode = 10158
)

var (
	errNoJetStream = errors.New("the JetStream is nil")
	errNoLeader    = errors.New("the stream has no leader")
	errUndelivered = errors.New("the stream has messages that its consumer does not deliver")
)

// isTransient reports whether a reconnect or an election may cure err.
func isTransient(err error) bool {
	if api, ok := errors.AsType[*natsjs.APIError](err); ok {
		switch api.ErrorCode {
		case codeNoPeers, codeUnavailable, codeNotLeader, codeStreamOffline, codeDuplicatePending:
			return true
		case 0: // Raft's errors have no code
			return api.Code == http.StatusServiceUnavailable
		}
		// A server that is shutting down uses the code of a full stream.
		return api.Code == http.StatusTooManyRequests || strings.HasSuffix(api.Description, "store is closed")
	}
	for _, transient := range []error{
		context.DeadlineExceeded, errNoLeader, errUndelivered, nats.ErrTimeout, nats.ErrNoResponders,
		nats.ErrDisconnected, nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded,
	} {
		if errors.Is(err, transient) {
			return true
		}
	}
	_, isNetwork := errors.AsType[interface {
		error
		Timeout() bool
	}](err)
	return isNetwork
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
