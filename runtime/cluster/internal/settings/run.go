package settings

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/nats/natsconn"
	"github.com/topoc-dev/topoc/runtime/cluster/internal/worker"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// Run connects, and works for the job.
func (s Settings) Run(ctx context.Context, job *engine.Job) error {
	var (
		nc  *nats.Conn
		err error
	)
	connected := make(chan struct{})
	go func() {
		defer close(connected)
		nc, err = natsconn.Connect(s.URL, s.Login, job.Config().Logger)
	}()
	hangUp := func() {
		if <-connected; nc != nil {
			nc.Close()
		}
	}
	select {
	case <-ctx.Done():
		go hangUp()
		return nil
	case abort := <-job.Config().Abort:
		go hangUp()
		return abort
	case abort := <-s.ParentAbort():
		go hangUp()
		return abort
	case <-connected:
	}
	if err != nil {
		return err
	}
	defer hangUp()
	return worker.Run(ctx, nc, job, s.Options)
}
