package checkpoint

import (
	"errors"
	"syscall"
	"time"
)

const errSharingViolation syscall.Errno = 32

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
