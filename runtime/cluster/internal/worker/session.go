package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natserr"
	"github.com/topoc-dev/topoc/internal/nats/natsstore"
)

const (
	// refusalPatience is how long a refusal must last to be believed: a server
	// that is starting or stopping denies having JetStream, or a stream.
	refusalPatience = 2 * time.Second
	// complaintPeriod is the time between two log lines about the same wait.
	complaintPeriod = 10 * time.Second
)

var (
	errInterrupted = errors.New("interrupted")
	errUnreadable  = errors.New("damaged, or from another version of topoc")
)

// A session retries requests through transient errors, and explains the others.
type session struct {
	nc  *nats.Conn
	log *slog.Logger
	// earlier is the connection's last error from before the run.
	earlier error
}

func newSession(nc *nats.Conn, log *slog.Logger) *session {
	return &session{nc: nc, log: log, earlier: nc.LastError()}
}

// unusable says why the connection will never do. A server reports a missing
// permission apart from the request, which just gets no answer, and the
// connection's handlers are not ours to set.
func (s *session) unusable() error {
	last := s.nc.LastError()
	switch {
	case s.nc.IsClosed() && last != nil:
		return fmt.Errorf("the connection to NATS has closed for good: %w", last)
	case s.nc.IsClosed():
		return errors.New("the connection to NATS was closed")
	case !errors.Is(last, nats.ErrPermissionViolation) || errors.Is(last, s.earlier) || bucket.IsDeniedUpdate(last):
		return nil
	}
	// The program may share the connection, and be denied subjects of its own.
	for _, ours := range []string{"topoc", ".API.INFO", nats.InboxPrefix, s.nc.Opts.InboxPrefix} {
		if ours != "" && strings.Contains(last.Error(), ours) {
			return denied(last)
		}
	}
	return nil
}

func denied(err error) error {
	return fmt.Errorf("the NATS login lacks a permission that the job needs: %w", err)
}

// persist calls try until it succeeds or cannot, and returns errInterrupted if ctx ends first.
func (s *session) persist(ctx context.Context, try func(context.Context) error) error {
	complainAt := time.Now().Add(requestTimeout)
	var refusedAt time.Time
	for ctx.Err() == nil {
		err := try(ctx)
		if fatal := s.unusable(); fatal != nil {
			return fatal
		}
		switch {
		case err == nil:
			return nil
		case natserr.IsConflict(err) || ctx.Err() != nil:
			continue
		case isTransient(err) || !s.nc.IsConnected():
			refusedAt = time.Time{}
		case refusedAt.IsZero():
			refusedAt = time.Now()
		case time.Since(refusedAt) > refusalPatience:
			return explain(err)
		}
		if refusedAt.IsZero() && time.Now().After(complainAt) {
			s.log.Warn("waiting for NATS", "connected", s.nc.IsConnected(), "error", explain(err))
			complainAt = time.Now().Add(complaintPeriod)
		}
		_ = sleep(ctx, waitingPoll) // the loop looks at ctx
	}
	return errInterrupted
}

func isTransient(err error) bool {
	return natserr.IsTransient(err) || errors.Is(err, natsstore.ErrUnavailable)
}

func explain(err error) error {
	switch {
	case natserr.IsJetStreamOff(err):
		return fmt.Errorf("JetStream is switched off on the NATS server or for this account; start the server with -js: %w", err)
	case bucket.IsDeniedUpdate(err):
		return denied(err)
	case natserr.IsTooFewServers(err):
		return fmt.Errorf("NATS has too few servers for the replicas (see -nats-replicas): %w", err)
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return fmt.Errorf("the job's buckets have gone from the NATS server: %w", err)
	}
	return err
}
