//go:build !windows

package checkpoint

import (
	"errors"
	"os"
	"syscall"
)

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // some network and virtual file systems cannot sync a directory
	}
	return errors.Join(err, dir.Close())
}

// retryWhileBusy tries once, since an open file is in nobody's way here.
func retryWhileBusy(try func() error) error { return try() }
