// Package stored opens a job's checkpoints for reading, wherever they are.
package stored

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/bucket"
	"github.com/topoc-dev/topoc/internal/nats/natsconn"
	"github.com/topoc-dev/topoc/internal/nats/natsstore"
)

// Checkpoints are a job's, which may be running. They are not to be written to.
type Checkpoints struct {
	checkpoint.Store
	// Close must be called.
	Close func()
}

// A Job is one that keeps its checkpoints in NATS. The fields are as the flags of package cluster.
type Job struct {
	URL, Name, Domain string

	User, Password, Token      string
	Creds, NKey, CA, Cert, Key string
}

// InNATS opens the checkpoints of a job. Environment variables fill in the login, as they do a worker's.
func InNATS(ctx context.Context, j Job, log *slog.Logger) (Checkpoints, error) {
	login := natsconn.Login{
		User: j.User, Password: j.Password, Token: j.Token, Creds: j.Creds, NKey: j.NKey, CA: j.CA, Cert: j.Cert, Key: j.Key,
	}.WithEnvironment()
	if err := natsconn.Check(j.URL, login); err != nil {
		return Checkpoints{}, err
	}
	nc, err := natsconn.Connect(j.URL, login, log)
	if err != nil {
		return Checkpoints{}, err
	}
	c, err := over(ctx, nc, j, log)
	if errors.Is(err, natsstore.ErrNoJob) {
		err = fmt.Errorf("NATS has no checkpoints of a job named %q. Unless it was given -job, a job has the name of its topology", j.Name)
	}
	return c, err
}

// over takes the connection over.
func over(ctx context.Context, nc *nats.Conn, j Job, log *slog.Logger) (c Checkpoints, err error) {
	js, err := jetstream.New(nc)
	if j.Domain != "" {
		js, err = jetstream.NewWithDomain(nc, j.Domain)
	}
	if err == nil {
		c.Store, err = natsstore.Read(ctx, js, bucket.Token(j.Name), log)
	}
	if c.Close = nc.Close; err != nil {
		nc.Close()
	}
	return c, err
}
