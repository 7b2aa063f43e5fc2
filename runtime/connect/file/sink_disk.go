package file

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/topoc-dev/topoc/internal/filelock"
)

// A sinkDisk makes every change that a sink makes to files, so that a test can
// fail each in turn.
type sinkDisk interface {
	open(path string, flags int) (sinkHandle, error)
	empty(path string) error
	remove(path string) error
	makeFolder(path string) error
	// syncFolder makes the names in a folder durable.
	syncFolder(path string) error
}

type sinkHandle interface {
	io.WriteCloser
	io.ReaderAt
	io.Seeker
	Stat() (fs.FileInfo, error)
	Sync() error
	Lock() error
}

type systemDisk struct{}

func (systemDisk) open(path string, flags int) (sinkHandle, error) {
	f, err := filelock.Open(path, flags)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (systemDisk) empty(path string) error { return os.Truncate(path, 0) }

func (systemDisk) remove(path string) error { return os.Remove(path) }

func (systemDisk) makeFolder(path string) error { return os.MkdirAll(path, 0o777) }

func (systemDisk) syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // nor do some file systems
	}
	return errors.Join(err, folder.Close())
}
