package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/bucket"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/natsstore"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/settings"
)

// An embedded is a NATS server in this process, with a connection and the job's checkpoints.
type embedded struct {
	server *server.Server
	token  string
	conn   *nats.Conn
	bucket *natsstore.Bucket
	// healthy ends when the server fails for good, with the failure as its cause.
	healthy context.Context
	fail    context.CancelCauseFunc
}

// startServer stores under dir. If durable, what it acknowledges is on the disk.
func startServer(dir string, durable bool, log *slog.Logger) (*embedded, error) {
	e := &embedded{token: rand.Text()}
	e.healthy, e.fail = context.WithCancelCause(context.Background())
	if err := e.start(dir, durable, log); err != nil {
		return nil, fmt.Errorf("cannot start the embedded NATS server in %s: %w", dir, e.stopAfter(err))
	}
	return e, nil
}

func (e *embedded) start(dir string, durable bool, log *slog.Logger) (err error) {
	e.server, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: e.token,
		AuthTimeout: patience.Seconds(),
		JetStream:   true, StoreDir: dir, SyncAlways: durable,
		// The default is a share of the space that is free now, however much is freed later.
		JetStreamMaxStore: math.MaxInt64 / 2,
		NoSigs:            true,
	})
	if err != nil {
		return err
	}
	e.server.SetLogger(serverLog{log, e.fail}, false, false)
	e.server.Start()
	if e.healthy.Err() != nil || !e.server.ReadyForConnections(patience) {
		return errors.New("it does not accept connections")
	}
	e.conn, err = nats.Connect(e.server.ClientURL(), nats.Token(e.token), nats.Timeout(patience), settings.LogErrors(log))
	if err != nil {
		return err
	}
	js, err := jetstream.New(e.conn)
	if err != nil {
		return err
	}
	e.bucket, err = natsstore.Open(e.healthy, bucket.Maker{JS: js, Log: log}, jobName, bucket.Site{})
	return err
}

// stopAfter stops the server, and returns err or the server's failure that led to it.
func (e *embedded) stopAfter(err error) error {
	defer e.stop()
	if err == nil {
		return nil
	}
	return cmp.Or(context.Cause(e.healthy), err)
}

func (e *embedded) stop() {
	if e.conn != nil {
		e.conn.Close()
	}
	if e.server != nil {
		e.server.Shutdown()
		e.server.WaitForShutdown()
	}
}

func (e *embedded) invite(index int) invitation {
	return invitation{index, e.server.ClientURL(), e.token}
}

// newestCheckpoint returns 0 if there is none, or none can be read.
func (e *embedded) newestCheckpoint(ctx context.Context) uint64 {
	id, _ := e.bucket.Newest(ctx)
	return id
}

// warnOfLostData says what the server dropped as it read its files, which it does not log.
func (e *embedded) warnOfLostData(log *slog.Logger) error {
	for _, stream := range e.bucket.Streams() {
		// Only the detailed answer tells, in a field that the client lacks.
		reply, err := e.conn.Request(fmt.Sprintf(server.JSApiStreamInfoT, stream), []byte(`{"deleted_details":true}`), patience)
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
