package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// workersName is the directory in which the workers of one machine keep their
// checkpoints. While it exists, those of the folder itself may be out of date.
const workersName = "topoc.workers"

var errWithWorkers = errors.New("its newest state is in " + workersName + ", because a run with -workers is using it, was killed or ran out of disk space. " +
	"To bring the state back, stop that run, or start and stop a program that has local.Flags")

// OpenFolderForWorkers is [OpenFolder] for the one caller that can read and
// write [Folder.WorkersDir]. Every other way to open the folder is refused while
// that exists.
func OpenFolderForWorkers(dir string) (*Folder, error) { return openFolder(dir, osFiles{}) }

// ReadFolderWithWorkers is [ReadFolder] for a caller that reads [Folder.WorkersDir] too.
func ReadFolderWithWorkers(dir string) *Folder { return &Folder{dir: dir, files: osFiles{}} }

// WorkersDir returns the path of a directory that is the caller's to make and to remove.
func (f *Folder) WorkersDir() string { return filepath.Join(f.dir, workersName) }

// MakeWorkersDir durably creates [Folder.WorkersDir].
func (f *Folder) MakeWorkersDir() error { return f.makeDir(f.WorkersDir()) }

// NoteWorkersCommit durably records in [Folder.WorkersDir] the id that the workers completed last.
func (f *Folder) NoteWorkersCommit(id uint64) error { return f.writePointer(f.WorkersDir(), id) }

// WorkersCommit returns the id that was noted last, or 0 if there is no note.
func (f *Folder) WorkersCommit() (uint64, error) {
	id, err := f.readPointer(f.WorkersDir())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	return id, err
}

// WithCopyOfWorkersDir calls use with a copy of [Folder.WorkersDir], which it then removes.
func (f *Folder) WithCopyOfWorkersDir(use func(dir string) error) error {
	dir := f.WorkersDir() + tempSuffix
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // or else it goes with the original
	// The copies are readable by all, which the originals need not be.
	err := os.Mkdir(dir, 0o700)
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(f.WorkersDir()))
	}
	if err != nil {
		return fmt.Errorf("cannot make a working copy: %w", err)
	}
	return use(dir)
}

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
