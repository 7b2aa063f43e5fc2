//go:build unix

package text

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func describe(_ string, info fs.FileInfo) (Info, error) {
	stat := info.Sys().(*syscall.Stat_t)
	return Info{info, Node{uint64(stat.Dev), stat.Ino}, stampOf(info)}, nil //nolint:unconvert // Dev is signed on some systems.
}

// OpenLimit returns how many files the process may have open.
func OpenLimit() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // it fails only for an unknown resource
	return int(min(limit.Cur, 1<<30))
}

// isReadable waits a while for f to have input. A fault is left for Read to find.
func isReadable(f *os.File, patience time.Duration) bool {
	ready := true
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) {
			n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(patience.Milliseconds()))
			ready = n > 0 || err != nil && !errors.Is(err, unix.EINTR)
		})
	}
	return ready
}
