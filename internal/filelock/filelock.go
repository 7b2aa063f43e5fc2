// Package filelock keeps two users off one file, with an advisory lock that ends
// with its process.
package filelock

import (
	"errors"
	"io/fs"
	"os"
)

// ErrLocked means that another [File], of any process, has the lock.
var ErrLocked = errors.New("the file is locked")

// A File is an open file that can be locked. Its lock hinders no reader.
type File struct {
	*os.File
	locked bool
}

// Open is [os.OpenFile] with the usual permissions.
func Open(path string, flags int) (*File, error) {
	f, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return &File{File: f}, nil
}

// Lock takes the lock until Close, without waiting.
func (f *File) Lock() error {
	if err := lock(f.Fd()); err != nil {
		return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	f.locked = true
	return nil
}

// Close unlocks first, since a child process that is just starting shares the lock.
func (f *File) Close() (err error) {
	if f.locked {
		f.locked, err = false, unlock(f.Fd())
	}
	return errors.Join(err, f.File.Close())
}
