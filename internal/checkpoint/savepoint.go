package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// savepointName is the file that makes a folder a savepoint, which nothing opens for writing.
const savepointName = "topoc.savepoint"

const (
	// commitPatience is how long the commits of a checkpoint that has just been taken are waited for.
	commitPatience, commitPoll = 2 * time.Second, 10 * time.Millisecond
	// maxOvertakes is how often a running job may remove what a savepoint was about to copy.
	maxOvertakes = 100
)

// A Savepoint names one in a manifest.
type Savepoint struct {
	ID string `json:"id"`
	// Dir is its folder, as a start from it was told.
	Dir string `json:"dir,omitempty"`
}

// CheckNotSavepoint refuses a savepoint as the folder of a job's checkpoints.
func CheckNotSavepoint(dir string) error {
	if !isSavepoint(dir) {
		return nil
	}
	return fmt.Errorf("cannot use the checkpoint folder %s: it is a savepoint, which is never changed. Pass it as -from-savepoint, with another folder as -checkpoint-dir", dir)
}

func isSavepoint(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, savepointName))
	return err == nil
}

// readSavepoint returns an error that wraps [fs.ErrNotExist] only if there is no folder.
func readSavepoint(ctx context.Context, dir string) (*Folder, Manifest, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, Manifest{}, err
	}
	folder := &Folder{dir: dir, files: osFiles{}}
	ids, err := folder.Complete(ctx)
	if err != nil {
		return nil, Manifest{}, err
	}
	if !isSavepoint(dir) {
		return nil, Manifest{}, fmt.Errorf("it has no file %s, so it is not a savepoint. topoc savepoint makes one from a folder of checkpoints", savepointName)
	}
	if len(ids) != 1 {
		return nil, Manifest{}, fmt.Errorf("it is %w: it has %d checkpoints instead of one", ErrDamaged, len(ids))
	}
	m, err := LoadManifest(ctx, folder, ids[0])
	if err == nil && (!m.IsSavepoint || m.Savepoint.ID == "") {
		err = fmt.Errorf("it is %w: its manifest is not a savepoint's", ErrDamaged)
	}
	return folder, m, err
}

// Taken describes a new savepoint.
type Taken struct {
	Manifest
	// Newer is the id of a newer checkpoint whose commits are not known to be done, or 0.
	Newer uint64
}

// TakeSavepoint copies the newest checkpoint whose commits are done to the new folder out, which
// appears whole or not at all. A job may be running on the store.
func TakeSavepoint(ctx context.Context, from Store, out string) (Taken, error) {
	return takeSavepoint(ctx, from, filepath.Clean(out), osFiles{})
}

func takeSavepoint(ctx context.Context, from Store, out string, files fileSystem) (Taken, error) {
	if _, err := os.Lstat(out); err == nil {
		return Taken{}, fmt.Errorf("%s exists already, and a savepoint is never overwritten", out)
	}
	m, newer, err := awaitCommitted(ctx, from)
	if err != nil {
		return Taken{}, err
	}
	id, taken := rand.Text(), Taken{m, newer}
	temp := filepath.Join(filepath.Dir(out), "."+id+tempSuffix)
	defer func() { _ = os.RemoveAll(temp) }() // what is left is hidden, and no savepoint
	// Nobody else knows the name, so it needs no lock file.
	to := &Folder{dir: temp, files: files, lock: noLock{}}
	if err := to.makeDirs(temp); err != nil {
		return Taken{}, fmt.Errorf("cannot make %s: %w", out, err)
	}
	if err := taken.copy(ctx, from, to); err != nil {
		return Taken{}, err
	}
	taken.Savepoint, taken.IsSavepoint = Savepoint{ID: id}, true
	if err := to.publishAs(ctx, taken.Manifest, out); err != nil {
		return Taken{}, fmt.Errorf("cannot make %s: %w", out, err)
	}
	return taken, nil
}

type noLock struct{}

func (noLock) Close() error { return nil }

// copy moves on to a newer checkpoint whenever the job has removed the one that it was copying.
// It keeps the shared files that both list, so each try is shorter than the one before.
func (t *Taken) copy(ctx context.Context, from Store, to *Folder) error {
	copied := map[string]string{}
	for overtakes := range maxOvertakes {
		source := t.ID
		held, release := hold(ctx, from, t.Manifest, copied, overtakes > 0)
		c, err := Load(ctx, held, t.Manifest)
		if err == nil {
			t.Manifest, err = c.copyTo(ctx, to, source, copied)
		}
		if release(); err == nil {
			return nil
		}
		if !wasPruned(ctx, from, source, err) {
			return fmt.Errorf("cannot copy checkpoint %d in %s: %w", source, from, err)
		}
		if t.Manifest, t.Newer, err = awaitCommitted(ctx, from); err != nil {
			return err
		}
		needed, keep := namesIn(t.Manifest), map[string]bool{}
		maps.DeleteFunc(copied, func(name, _ string) bool { return !needed[name] })
		for _, name := range copied {
			keep[name] = true
		}
		if err := to.PruneFiles(ctx, math.MaxUint64, keep); err != nil {
			return err
		}
	}
	return fmt.Errorf("the checkpoints in %s are replaced faster than they can be read; raise the job's -checkpoint-interval, or stop it", from)
}

// wasPruned tells the work of a running job from damage.
func wasPruned(ctx context.Context, s Store, id uint64, reading error) bool {
	if !errors.Is(reading, ErrDamaged) {
		return false
	}
	ids, err := s.Complete(ctx)
	return err == nil && !slices.Contains(ids, id)
}

// publishAs completes a savepoint, and gives it its name.
func (f *Folder) publishAs(ctx context.Context, m Manifest, out string) error {
	if err := Commit(ctx, f, m); err != nil {
		return err
	}
	if err := f.writeFile(ctx, filepath.Join(f.dir, savepointName), []byte(m.Savepoint.ID+"\n")); err != nil {
		return err
	}
	if err := f.files.SyncDir(f.dir); err != nil {
		return err
	}
	// A rename puts no folder in the place of anything that has appeared there meanwhile.
	if err := f.files.Rename(f.dir, out); err != nil {
		return err
	}
	return f.files.SyncDir(filepath.Dir(out))
}

// awaitCommitted returns the newest checkpoint whose commits are done, and the id of a newer one, or 0.
// If the job may still be at the commits of the one that is the newest now, it waits a little for them.
func awaitCommitted(ctx context.Context, s Store) (m Manifest, newer uint64, err error) {
	var wanted Manifest
	for deadline := time.Now().Add(commitPatience); ; time.Sleep(commitPoll) {
		latest, m, err := newestCommitted(ctx, s)
		if err != nil {
			return Manifest{}, 0, err
		}
		if wanted.ID == 0 {
			wanted = latest
		}
		switch {
		case m.ID >= wanted.ID:
			return m, 0, nil
		case time.Since(wanted.Time) < commitPatience && time.Now().Before(deadline):
		case latest.Lineage == "" && isPublished(ctx, s, latest):
			return latest, 0, nil
		case m.ID != 0:
			return m, latest.ID, nil
		default:
			return Manifest{}, 0, fmt.Errorf("%s has no checkpoint whose commits are known to be done, so a savepoint could depend on output that is not published. "+
				"If the job is running, try again; if not, start and stop it, which repeats the commit of checkpoint %d", s, latest.ID)
		}
	}
}

// newestCommitted returns the newest checkpoint, and the newest whose commits are done, if any.
func newestCommitted(ctx context.Context, s Store) (latest, committed Manifest, err error) {
	ids, err := s.Complete(ctx)
	var p Progress
	if err == nil {
		p, err = s.Progress(ctx)
	}
	switch {
	case err != nil:
		return latest, committed, fmt.Errorf("cannot read the checkpoints in %s: %w", s, err)
	case len(ids) == 0:
		return latest, committed, fmt.Errorf("there is no complete checkpoint in %s", s)
	}
	for _, id := range slices.Backward(ids) {
		m, err := LoadManifest(ctx, s, id)
		if wasPruned(ctx, s, id, err) {
			return newestCommitted(ctx, s)
		} else if err != nil {
			return latest, committed, fmt.Errorf("cannot read checkpoint %d in %s: %w", id, s, err)
		}
		if id == newest(ids) {
			latest = m
		}
		if m.Savepoint != latest.Savepoint {
			break // it was discarded
		}
		// The first release stored no progress, but its tasks ran a commit before they passed the next barrier.
		if !m.CommitHooks || m.IsSavepoint || m.lineage() == p.Lineage && id <= p.Committed || m.Lineage == "" && id < latest.ID {
			return latest, m, nil
		}
	}
	return latest, committed, nil
}
