package text

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }

func birthTime(path string, info Info) int64 {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME|unix.STATX_INO, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Ino != info.Node.Inode {
		return 0
	}
	return stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
}

// leadingHole returns how many of the file's first bytes are zeros that were never written.
func leadingHole(f *os.File, size int64) int64 {
	start, err := f.Seek(0, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return size
	}
	return start
}
