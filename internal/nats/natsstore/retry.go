package natsstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natserr"
)

var (
	// ErrUnavailable is wrapped by errors that time may cure, such as a lost
	// connection or an election. A write that fails so may yet have taken effect.
	ErrUnavailable = errors.New("JetStream is unavailable")
	// ErrFenced is wrapped by the errors for work that a newer epoch has overtaken.
	ErrFenced = errors.New("a newer epoch has taken the checkpoints over")

	errStale    = errors.New("its answers are out of date")
	errWentBack = errors.New("the list of checkpoints is gone or older than it was, so NATS has lost data")
)

type limits struct {
	timeout  time.Duration // for one reply
	patience time.Duration // from a first failure to the last try
}

// An election takes up to 9 seconds.
var defaultLimits = limits{timeout: 4 * time.Second, patience: 12 * time.Second}

const firstPause, maxPause = 5 * time.Millisecond, 200 * time.Millisecond

// request retries a few round trips, which must be safe to repeat.
func (b *Bucket) request(ctx context.Context, try func(context.Context) error) error {
	return b.retry(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, b.timeout)
		defer cancel()
		return try(ctx)
	})
}

// retry calls try until it succeeds, fails for good, or has failed for too long.
func (b *Bucket) retry(ctx context.Context, try func() error) error {
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := try()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return interrupted(ctx)
		case !isTransient(err) && !isVanished(err):
			return err
		case b.denied() != nil:
			return b.denied()
		case deadline.IsZero():
			deadline = time.Now().Add(b.patience)
		}
		if time.Now().After(deadline) || b.js.Conn().IsClosed() {
			if isVanished(err) {
				return err
			}
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// denied finds the cause of a timeout in a request that the server refused to pass on.
func (b *Bucket) denied() error {
	err := b.js.Conn().LastError()
	if errors.Is(err, nats.ErrPermissionViolation) && !bucket.IsDeniedUpdate(err) &&
		(strings.Contains(err.Error(), b.objectBucket()) || strings.Contains(err.Error(), b.pointerBucket())) {
		return err
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	}
}

// interrupted leaves out the context's cause, which could pass for damage.
func interrupted(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", ErrUnavailable, ctx.Err())
	}
	return ctx.Err()
}

// isTransient adds the races that this package's requests can lose, and a closed
// connection, which is to be reported as [ErrUnavailable] too.
func isTransient(err error) bool {
	return natserr.IsTransient(err) || natserr.IsConflict(err) || errors.Is(err, errStale) ||
		errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) || errors.Is(err, nats.ErrConnectionClosed)
}

// isVanished recognizes what a server may say for a moment as it starts, stops or
// loses an election. If it goes on saying so, that is the truth.
func isVanished(err error) bool {
	return errors.Is(err, errWentBack) || errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrBucketNotFound) ||
		natserr.IsJetStreamOff(err)
}
