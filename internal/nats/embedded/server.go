// Package embedded runs the NATS server that carries the workers of one machine, and has their checkpoints.
package embedded

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natsconn"
	"github.com/topoc-dev/topoc/internal/nats/natsstore"
)

// JobName is the same in every run, so that -job cannot hide a folder's state.
const JobName = "local"

// Patience is for what takes milliseconds unless the machine is overloaded.
const Patience = 30 * time.Second

// A Server is a NATS server in this process, with a connection and the job's checkpoints.
type Server struct {
	server       *server.Server
	token        string
	announcement io.Closer // nil before Announce

	Conn   *nats.Conn
	Bucket *natsstore.Bucket
	// Healthy ends when the server fails for good, with the failure as its cause.
	Healthy context.Context
	fail    context.CancelCauseFunc
}

// Start stores under dir. If durable, what it acknowledges is on the disk.
func Start(dir string, durable bool, log *slog.Logger) (*Server, error) {
	s := &Server{token: rand.Text()}
	s.Healthy, s.fail = context.WithCancelCause(context.Background())
	if err := s.start(dir, durable, log); err != nil {
		return nil, fmt.Errorf("cannot start the embedded NATS server in %s: %w", dir, s.StopAfter(err))
	}
	return s, nil
}

func (s *Server) start(dir string, durable bool, log *slog.Logger) (err error) {
	s.server, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: s.token,
		AuthTimeout: Patience.Seconds(),
		JetStream:   true, StoreDir: dir, SyncAlways: durable,
		// The default is a share of the space that is free now, however much is freed later.
		JetStreamMaxStore: math.MaxInt64 / 2,
		NoSigs:            true,
	})
	if err != nil {
		return err
	}
	s.server.SetLogger(serverLog{log, s.fail}, false, false)
	s.server.Start()
	if s.Healthy.Err() != nil || !s.server.ReadyForConnections(Patience) {
		return errors.New("it does not accept connections")
	}
	s.Conn, err = nats.Connect(s.server.ClientURL(), nats.Token(s.token), nats.Timeout(Patience), natsconn.LogErrors(log))
	if err != nil {
		return err
	}
	js, err := jetstream.New(s.Conn)
	if err != nil {
		return err
	}
	s.Bucket, err = natsstore.Open(s.Healthy, bucket.Maker{JS: js, Log: log}, JobName, bucket.Site{})
	return err
}

// StopAfter stops the server, and returns err or the server's failure that led to it.
func (s *Server) StopAfter(err error) error {
	defer s.Stop()
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(s.Healthy), err)
}

// Stop returns once the server has closed its files.
func (s *Server) Stop() {
	if s.announcement != nil {
		_ = s.announcement.Close() // it only gives up the lock
	}
	if s.Conn != nil {
		s.Conn.Close()
	}
	if s.server != nil {
		s.server.Shutdown()
		s.server.WaitForShutdown()
	}
}

// NewestCheckpoint returns 0 if there is none, or none can be read.
func (s *Server) NewestCheckpoint(ctx context.Context) uint64 {
	id, _ := s.Bucket.Newest(ctx)
	return id
}

// WarnOfLostData says what the server dropped as it read its files, which it does not log.
func (s *Server) WarnOfLostData(log *slog.Logger) error {
	for _, stream := range s.Bucket.Streams() {
		// Only the detailed answer tells, in a field that the client lacks.
		reply, err := s.Conn.Request(fmt.Sprintf(server.JSApiStreamInfoT, stream), []byte(`{"deleted_details":true}`), Patience)
		if err != nil {
			return err
		}
		var info server.StreamInfo
		if err := json.Unmarshal(reply.Data, &info); err != nil {
			return err
		}
		if lost := info.State.Lost; lost != nil && lost.Bytes > 0 {
			log.Warn("a file of the embedded NATS server is cut short or damaged", "stream", stream, "unreadable_bytes", lost.Bytes)
		}
	}
	return nil
}
