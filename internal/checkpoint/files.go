package checkpoint

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"slices"
)

// A fileSystem is how a [Folder] reaches the disk. Tests supply one that fails.
type fileSystem interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// ReadFile may use the empty buffer.
	ReadFile(path string, buffer []byte) ([]byte, error)
	Mkdir(path string) error
	// Create fails if the file exists.
	Create(path string) (writableFile, error)
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(path string) error
}

type writableFile interface {
	io.WriteCloser
	Sync() error
}

type osFiles struct{}

func (osFiles) Stat(path string) (fs.FileInfo, error)      { return os.Stat(path) }
func (osFiles) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }
func (osFiles) Mkdir(path string) error                    { return os.Mkdir(path, 0o777) }
func (osFiles) Remove(path string) error                   { return os.Remove(path) }
func (osFiles) SyncDir(path string) error                  { return syncDir(path) }

func (osFiles) ReadFile(path string, buffer []byte) ([]byte, error) {
	var file *os.File
	err := retryWhileBusy(func() (err error) {
		file, err = os.Open(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	return readAll(file, buffer)
}

func readAll(file *os.File, buffer []byte) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(slices.Grow(buffer, int(info.Size())+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

func (osFiles) Create(path string) (writableFile, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func (osFiles) Rename(from, to string) error {
	return retryWhileBusy(func() error { return os.Rename(from, to) })
}
