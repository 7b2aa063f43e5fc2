package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/runtime/cluster/internal/natsstore"
)

// An embedded is a NATS server in this process, with a connection and the job's checkpoints.
type embedded struct {
	server *server.Server
	token  string
	conn   *nats.Conn
	bucket *natsstore.Bucket
}

// startServer stores under dir. If durable, what it acknowledges is on the disk.
func startServer(ctx context.Context, dir string, durable bool, logger *slog.Logger) (*embedded, error) {
	e := &embedded{token: rand.Text()}
	if err := e.start(ctx, dir, durable, logger); err != nil {
		e.stop()
		return nil, fmt.Errorf("cannot start the embedded NATS server in %s: %w", dir, err)
	}
	return e, nil
}

func (e *embedded) start(ctx context.Context, dir string, durable bool, logger *slog.Logger) (err error) {
	e.server, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: e.token,
		AuthTimeout: patience.Seconds(),
		JetStream:   true, StoreDir: dir, SyncAlways: durable,
		NoSigs: true,
	})
	if err != nil {
		return err
	}
	var log fatalLog
	e.server.SetLogger(&log, false, false)
	e.server.Start()
	if err := log.err(); err != nil {
		return err
	}
	if !e.server.ReadyForConnections(patience) {
		return errors.Join(errors.New("it does not accept connections"), log.err())
	}
	if e.conn, err = nats.Connect(e.server.ClientURL(), nats.Token(e.token), nats.Timeout(patience)); err != nil {
		return err
	}
	js, err := jetstream.New(e.conn)
	if err != nil {
		return err
	}
	e.bucket, err = natsstore.Open(ctx, js, jobName, 1, logger)
	return err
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

// A fatalLog keeps quiet, but remembers why the server could not start.
type fatalLog struct {
	mu    sync.Mutex
	fatal error
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = errors.Join(l.fatal, fmt.Errorf(format, args...))
}

func (l *fatalLog) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
