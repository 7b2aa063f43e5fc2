package stored

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/embedded"
	"github.com/topoc-dev/topoc/internal/nats/natsstore"
)

// maxOpenings allows for a run with -workers that starts or ends just as its folder is opened.
const maxOpenings = 5

// InFolder opens a folder of checkpoints or a savepoint, and changes nothing in it.
// If a run with -workers has the folder, or was killed, it finds that run's checkpoints.
func InFolder(ctx context.Context, dir string, log *slog.Logger) (c Checkpoints, err error) {
	for range maxOpenings {
		if !checkpoint.HasWorkersDir(dir) {
			folder, err := checkpoint.ReadFolder(dir)
			if err == nil || !checkpoint.HasWorkersDir(dir) {
				return Checkpoints{folder, func() {}}, err
			}
		}
		if c, err = withWorkers(ctx, checkpoint.ReadFolderWithWorkers(dir), log); !errors.Is(err, fs.ErrNotExist) && !HaveMoved(err) {
			break
		}
	}
	if err != nil {
		return c, fmt.Errorf("cannot read the checkpoints that a run with -workers keeps in %s: %w", dir, err)
	}
	return c, nil
}

// HaveMoved reports whether reading from [InFolder] has failed because the
// folder's run with -workers has ended. Opening the folder again finds them.
func HaveMoved(err error) bool { return errors.Is(err, natsstore.ErrUnavailable) }

func withWorkers(ctx context.Context, folder *checkpoint.Folder, log *slog.Logger) (c Checkpoints, err error) {
	address, isRunning, err := embedded.Find(folder.WorkersDir())
	if err != nil {
		return c, fmt.Errorf("%w; only the user of that run can read them", err)
	}
	var nc *nats.Conn
	if isRunning {
		// It may be stopping, or out of reach in a container. Then its files are read.
		nc, _ = nats.Connect(address.URL, nats.Token(address.Token), nats.Timeout(embedded.Patience), nats.NoReconnect())
	}
	if nc != nil {
		c, err = over(ctx, nc, Job{Name: embedded.JobName}, log)
	} else {
		c, err = fromCopy(ctx, folder, log)
	}
	if err != nil {
		return c, err
	}
	c.Store = named{c.Store, folder.WorkersDir()}
	isAhead, err := isAhead(ctx, c, folder)
	if err != nil || !isAhead {
		c.Close()
		c = Checkpoints{folder, func() {}}
	}
	return c, err
}

// fromCopy starts a server on a copy of the files, since it changes them.
func fromCopy(ctx context.Context, folder *checkpoint.Folder, log *slog.Logger) (c Checkpoints, err error) {
	dir, err := os.MkdirTemp("", "topoc-workers-") // which only its user may enter
	if err != nil {
		return c, err
	}
	var server *embedded.Server
	c.Close = func() {
		if server != nil {
			server.Stop()
		}
		_ = os.RemoveAll(dir) // nothing in it is needed again
	}
	if err = os.CopyFS(dir, os.DirFS(folder.WorkersDir())); err == nil {
		server, err = embedded.Start(dir, false, log)
	}
	if err == nil {
		c.Store, err = server.Bucket.Remains(ctx, folder)
	}
	if err != nil {
		c.Close()
	}
	return c, err
}

// isAhead reports whether the workers have got further than what the folder has lent them.
func isAhead(ctx context.Context, workers, folder checkpoint.Store) (bool, error) {
	theirs, err := workers.Complete(ctx)
	if err != nil || theirs == nil {
		return false, err
	}
	ours, err := folder.Complete(ctx)
	if err != nil || ours == nil {
		return true, err
	}
	progress, err := workers.Progress(ctx)
	latest, lent := theirs[len(theirs)-1], ours[len(ours)-1]
	return latest > lent || latest == lent && progress.Committed == latest, err
}

// named gives messages the place that a user knows.
type named struct {
	checkpoint.Store
	name string
}

func (n named) String() string { return n.name }

// Hold implements [checkpoint.Holder].
func (n named) Hold(ctx context.Context, id uint64) (release func()) {
	if holder, ok := n.Store.(checkpoint.Holder); ok {
		return holder.Hold(ctx, id)
	}
	return func() {}
}
