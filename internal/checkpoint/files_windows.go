package checkpoint

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const errSharingViolation syscall.Errno = 32

// lockFile opens the file so that nobody else can.
func lockFile(path string) (io.Closer, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const shareNothing = 0
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ|syscall.GENERIC_WRITE, shareNothing, nil, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if errors.Is(err, errSharingViolation) {
		return nil, errLocked
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// syncDir relies on the file system's journal, as Windows has no documented way
// to sync a directory.
func syncDir(string) error { return nil }

// retryWhileBusy outlasts a reader or a virus scanner that has a file open.
func retryWhileBusy(try func() error) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := try()
		busy := errors.Is(err, errSharingViolation) || errors.Is(err, syscall.ERROR_ACCESS_DENIED)
		if !busy || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}
