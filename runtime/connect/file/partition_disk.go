package file

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"sync"

	"github.com/topoc-dev/topoc/internal/filelock"
)

// concurrentSyncs lets a file system put many files in one write of its journal.
const concurrentSyncs = 16

// A partDisk is all that a partitioned sink does under its root, so that a test can
// fail or freeze it at each step in turn. Paths have slashes, and cannot leave the root.
type partDisk interface {
	open(path string, flags int) (sinkHandle, error)
	// stat does not follow a link at the end of the path.
	stat(path string) (fs.FileInfo, error)
	list(folder string) ([]string, error)
	rename(from, to string) error
	remove(path string) error
	makeFolder(path string) error
	syncFolder(path string) error
	close() error
}

type rootDisk struct{ root *os.Root }

func openRootDisk(path string) (partDisk, error) {
	if err := makeFolders(systemDisk{}, path); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	return rootDisk{root}, err
}

func (d rootDisk) open(path string, flags int) (sinkHandle, error) {
	f, err := d.root.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &filelock.File{File: f}, nil
}

func (d rootDisk) stat(path string) (fs.FileInfo, error) { return d.root.Lstat(path) }

func (d rootDisk) list(path string) ([]string, error) {
	folder, err := d.root.Open(path)
	if err != nil {
		return nil, err
	}
	names, err := folder.Readdirnames(0)
	return names, errors.Join(err, folder.Close())
}

func (d rootDisk) rename(from, to string) error { return d.root.Rename(from, to) }

func (d rootDisk) remove(path string) error { return d.root.Remove(path) }

func (d rootDisk) makeFolder(path string) error { return d.root.Mkdir(path, 0o777) }

func (d rootDisk) syncFolder(path string) error { return syncFolderWith(d.root.Open, path) }

func (d rootDisk) close() error { return d.root.Close() }

func syncFile(disk partDisk, path string) error {
	f, err := disk.open(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// syncEach returns one of the errors.
func syncEach(paths []string, syncOne func(string) error) error {
	errs := make([]error, min(len(paths), concurrentSyncs))
	var workers sync.WaitGroup
	for w := range errs {
		workers.Go(func() {
			for i := w; i < len(paths) && errs[w] == nil; i += len(errs) {
				errs[w] = syncOne(paths[i])
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}
