//go:build !(darwin || dragonfly || freebsd || illumos || linux || netbsd || openbsd || windows)

package filelock

import "errors"

func lock(uintptr) error {
	return errors.New("this system has no file lock that ends with its process")
}

func unlock(uintptr) error { return nil }
