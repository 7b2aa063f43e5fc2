package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// workersName is the directory in which the workers of one machine keep their
// checkpoints. While it exists, those of the folder itself may be out of date.
const workersName = "topoc.workers"

var errWithWorkers = errors.New("its newest state is in " + workersName + ", because a run with -workers is using it or was killed. " +
	"To bring the state back, stop that run, or start and stop a program that has local.Flags")

// OpenFolderForWorkers is [OpenFolder] for the one caller that can read and
// write [Folder.WorkersDir]. Every other way to open the folder is refused while
// that exists.
func OpenFolderForWorkers(dir string) (*Folder, error) { return openFolder(dir, osFiles{}) }

// WorkersDir returns the path of a directory that is the caller's to make and to remove.
func (f *Folder) WorkersDir() string { return filepath.Join(f.dir, workersName) }

// MakeWorkersDir durably creates [Folder.WorkersDir].
func (f *Folder) MakeWorkersDir() error { return f.makeDir(f.WorkersDir()) }

// RemoveWorkersDir atomically and durably puts the folder's own checkpoints back in force.
func (f *Folder) RemoveWorkersDir() error {
	discarded := f.WorkersDir() + tempSuffix
	if err := os.RemoveAll(discarded); err != nil {
		return err
	}
	if err := f.files.Rename(f.WorkersDir(), discarded); err != nil {
		return err
	}
	if err := f.files.SyncDir(f.dir); err != nil {
		return err
	}
	return os.RemoveAll(discarded)
}

// HasWorkersDir reports whether the folder dir has a [Folder.WorkersDir].
func HasWorkersDir(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, workersName))
	return err == nil
}

// unlessWithWorkers passes on what opening a folder returned, if the folder is up to date.
func unlessWithWorkers(f *Folder, err error) (*Folder, error) {
	if err != nil || !HasWorkersDir(f.dir) {
		return f, err
	}
	_ = f.Close() // it only gives up the lock
	return nil, fmt.Errorf("cannot use the checkpoint folder %s: %w", f.dir, errWithWorkers)
}
