package file

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/topoc-dev/topoc/internal/filelock"
)

// A sinkDisk is all that a sink does with files, so that a test can fail or
// freeze it at each step in turn.
type sinkDisk interface {
	open(path string, flags int) (sinkHandle, error)
	stat(path string) (fs.FileInfo, error)
	list(folder string) ([]fs.DirEntry, error)
	empty(path string) error
	remove(path string) error
	makeFolder(path string) error
	// syncFolder makes the names in a folder durable.
	syncFolder(path string) error
}

type sinkHandle interface {
	io.WriteCloser
	io.ReaderAt
	io.WriterAt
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

func (systemDisk) stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

func (systemDisk) list(folder string) ([]fs.DirEntry, error) { return os.ReadDir(folder) }

func (systemDisk) empty(path string) error { return os.Truncate(path, 0) }

func (systemDisk) remove(path string) error { return os.Remove(path) }

func (systemDisk) makeFolder(path string) error { return os.Mkdir(path, 0o777) }

func (systemDisk) syncFolder(path string) error { return syncFolderWith(os.Open, path) }

func syncFolderWith(open func(string) (*os.File, error), path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	folder, err := open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // nor do some file systems
	}
	return errors.Join(err, folder.Close())
}

// makeFolders makes a folder and its missing parents, and syncs each new one and
// the folder that holds it.
func makeFolders(disk sinkDisk, folder string) error {
	if _, err := disk.stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := folderOf(folder)
	if parent != folder {
		if err := makeFolders(disk, parent); err != nil {
			return err
		}
	}
	if err := disk.makeFolder(folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(disk.syncFolder(folder), disk.syncFolder(parent))
}

// folderOf is [filepath.Dir], but keeps a "..", which may follow a symbolic link.
func folderOf(path string) string {
	folder, _ := filepath.Split(strings.TrimRight(filepath.FromSlash(path), pathSeparator))
	return cmp.Or(folder, ".")
}

const pathSeparator = string(filepath.Separator)

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
