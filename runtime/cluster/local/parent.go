package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/topoc-dev/topoc/internal/checkpoint"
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
	server, err := startServer(context.WithoutCancel(ctx), dir, false, config.Logger)
	if err != nil {
		return err
	}
	defer server.stop()
	return supervise(ctx, config, server, children)
}

// runInFolder lends the folder's state to the server, and takes it back however the job ends.
func runInFolder(ctx context.Context, config *engine.Config, children childSpec) error {
	moving := context.WithoutCancel(ctx)
	folder, err := openReclaimed(moving, config.CheckpointDir(), config.Logger)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }() // it only gives up the lock
	if err := folder.MakeWorkersDir(); err != nil {
		return err
	}
	server, err := startServer(moving, folder.WorkersDir(), true, config.Logger)
	if err != nil {
		return errors.Join(err, folder.RemoveWorkersDir())
	}
	if err := lend(moving, folder, server); err != nil {
		server.stop()
		return errors.Join(err, folder.RemoveWorkersDir())
	}
	err = supervise(ctx, config, server, children)
	return errors.Join(err, takeBack(moving, server, folder))
}

func lend(ctx context.Context, folder *checkpoint.Folder, server *embedded) error {
	const beforeAnyEpoch = 0
	if err := server.bucket.Fence(ctx, beforeAnyEpoch); err != nil {
		return err
	}
	return server.bucket.ImportFrom(ctx, beforeAnyEpoch, folder)
}

// takeBack stops the server, and removes its files once the folder has their state.
func takeBack(ctx context.Context, server *embedded, folder *checkpoint.Folder) error {
	err := server.bucket.ExportTo(ctx, folder)
	server.stop()
	if err != nil {
		return fmt.Errorf("the newest state stays in %s: %w", folder.WorkersDir(), err)
	}
	return folder.RemoveWorkersDir()
}

// openReclaimed locks the folder, and takes back any state that a killed parent has left.
func openReclaimed(ctx context.Context, dir string, log *slog.Logger) (*checkpoint.Folder, error) {
	folder, err := checkpoint.OpenFolderForWorkers(dir)
	if err != nil || !checkpoint.HasWorkersDir(dir) {
		return folder, err
	}
	server, err := startServer(ctx, folder.WorkersDir(), true, log)
	if err == nil {
		err = takeBack(ctx, server, folder)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// afterReclaiming brings the folder up to date for a run that has no children.
func afterReclaiming(driver engine.Driver) engine.Driver {
	run := driver.Run
	driver.Run = func(ctx context.Context, job *engine.Job) error {
		if dir := job.Config().CheckpointDir(); dir != "" && checkpoint.HasWorkersDir(dir) {
			folder, err := openReclaimed(context.WithoutCancel(ctx), dir, job.Config().Logger)
			if err != nil {
				return err
			}
			if err := folder.Close(); err != nil {
				return err
			}
		}
		if run == nil {
			return job.RunAlone(ctx)
		}
		return run(ctx, job)
	}
	return driver
}
