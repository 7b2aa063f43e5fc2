package local

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/topoc-dev/topoc/internal/nats/embedded"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A childSpec says which children a parent is to start.
type childSpec struct {
	count int
	args  []string
}

// runParent gives every run a server with no past, and so with no leases to wait for.
func runParent(ctx context.Context, config *engine.Config, children childSpec) error {
	if os.Getenv("NATS_URL") != "" {
		config.Logger.Warn("$NATS_URL is ignored, and the whole job runs on this machine; to use that server, pass -nats")
	}
	if config.CheckpointDir() != "" {
		return runInFolder(ctx, config, children)
	}
	dir, err := os.MkdirTemp("", "topoc-workers-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for the embedded NATS server: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }() // nothing in it is needed again
	server, err := embedded.Start(dir, false, config.Logger)
	if err != nil {
		return err
	}
	defer server.Stop()
	return supervise(ctx, config, server, children, nil)
}

// runInFolder lends the folder's state to the server, and takes it back however the job ends.
func runInFolder(ctx context.Context, config *engine.Config, children childSpec) error {
	folder, err := openReclaimed(config)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }() // it only gives up the lock
	server, err := lend(ctx, folder, config.Savepoint, config.Logger)
	if err != nil {
		return err
	}
	err = supervise(ctx, config, server, children, folder)
	return errors.Join(err, takeBack(server, folder, config.Logger))
}
