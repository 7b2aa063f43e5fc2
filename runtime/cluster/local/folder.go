package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/embedded"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// A parent lends the folder's state to its server, whose files are in the folder's
// topoc.workers, and takes it back afterwards. Nothing is lost on the way, because:
//
//  1. While topoc.workers exists, nothing else opens the folder.
//  2. It is removed only once the folder has its newest state.
//  3. No commit hook hears of a checkpoint before the parent has noted its id, apart
//     from the server's files. So damage to those cannot pass for an earlier state.
//  4. A server that starts on damaged files silently cuts them short, so one is only
//     ever started on a copy of what an earlier server left.

// lend returns a server that has the folder's latest checkpoint, unless a savepoint is to replace that.
func lend(ctx context.Context, folder *checkpoint.Folder, savepoint checkpoint.SavepointRequest, log *slog.Logger) (*embedded.Server, error) {
	replaces, err := savepoint.Applies(context.WithoutCancel(ctx), folder)
	if err != nil {
		return nil, err
	}
	if err := folder.MakeWorkersDir(); err != nil {
		return nil, err
	}
	server, err := embedded.Start(folder.WorkersDir(), true, log)
	if err != nil {
		return nil, errors.Join(err, folder.RemoveWorkersDir())
	}
	const beforeAnyEpoch = 0
	take := server.Bucket.ImportFrom
	if replaces {
		take = server.Bucket.Reserve
	}
	if err = server.Bucket.Fence(server.Healthy, beforeAnyEpoch); err == nil {
		err = take(server.Healthy, beforeAnyEpoch, folder)
	}
	if err == nil {
		err = server.Announce(folder.WorkersDir())
	}
	if err != nil {
		return nil, errors.Join(server.StopAfter(err), folder.RemoveWorkersDir())
	}
	return server, nil
}

// takeBack stops the server, and removes its files once the folder has their state.
func takeBack(server *embedded.Server, folder *checkpoint.Folder, log *slog.Logger) error {
	err := server.Bucket.Reclaim(server.Healthy, folder)
	server.Stop()
	if err != nil && server.Healthy.Err() != nil {
		// After a failed write, only the files tell what the server has stored.
		err = reclaimFromCopy(folder, log)
	}
	return endLoan(folder, err)
}

func reclaimFromCopy(folder *checkpoint.Folder, log *slog.Logger) error {
	return folder.WithCopyOfWorkersDir(func(dir string) error {
		server, err := embedded.Start(dir, false, log)
		if err != nil {
			return err
		}
		if err = server.WarnOfLostData(log.With("in", folder.WorkersDir())); err == nil {
			err = server.Bucket.Reclaim(server.Healthy, folder)
		}
		return server.StopAfter(err)
	})
}

// endLoan removes the server's files, unless their state could not be reclaimed.
func endLoan(folder *checkpoint.Folder, reclaiming error) error {
	const giveUp = "move it out of the folder to go back to the folder's own latest checkpoint, or to empty state if it has none"
	if damage, ok := errors.AsType[*checkpoint.DamageError](reclaiming); ok {
		wayBack := giveUp
		if damage.Sound != 0 {
			wayBack = fmt.Sprintf("move it out of the folder to go back to checkpoint %d", damage.Sound)
		}
		return fmt.Errorf("the newest state, in %s, is damaged (%s), and going back could lose or repeat data. Restore it from a backup, or %s",
			folder.WorkersDir(), damage.Found, wayBack)
	}
	if reclaiming != nil {
		return fmt.Errorf("the newest state stays in %s: %w. Remove the cause and start again, or else %s", folder.WorkersDir(), reclaiming, giveUp)
	}
	return folder.RemoveWorkersDir()
}

// openReclaimed locks the folder, and takes back any state that an earlier parent has left.
func openReclaimed(config *engine.Config) (*checkpoint.Folder, error) {
	folder, err := checkpoint.OpenFolderForWorkers(config.CheckpointDir())
	if err != nil || !checkpoint.HasWorkersDir(config.CheckpointDir()) {
		return folder, err
	}
	if err := endLoan(folder, reclaimFromCopy(folder, config.Logger)); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// afterReclaiming brings the folder up to date for a run that has no children.
func afterReclaiming(driver engine.Driver) engine.Driver {
	run := driver.Run
	driver.Run = func(ctx context.Context, job *engine.Job) error {
		if dir := job.Config().CheckpointDir(); dir != "" && checkpoint.HasWorkersDir(dir) {
			folder, err := openReclaimed(job.Config())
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
