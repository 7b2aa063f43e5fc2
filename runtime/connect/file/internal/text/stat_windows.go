package text

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func describe(path string, info fs.FileInfo) (Info, error) {
	if !info.Mode().IsRegular() {
		return Info{FileInfo: info}, nil
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	handle, err := windows.CreateFile(name, 0, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var d windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &d); err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Info{info, Node{uint64(d.VolumeSerialNumber), uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)}, stampOf(info)}, nil
}

// OpenLimit returns how many files the process may have open.
func OpenLimit() int { return 1 << 24 }

// isReadable cannot tell, so a read may outlast its reader.
func isReadable(*os.File, time.Duration) bool { return true }
