//go:build !linux

package text

import (
	"io/fs"
	"os"
	"runtime"
)

func changeTime(fs.FileInfo) int64 { return 0 }

// birthTime is the same for all files on macOS and Windows. Programs can set it
// there, and it is not needed, since APFS and NTFS give no file another's number.
func birthTime(string, Info) int64 {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return 1
	}
	return 0
}

func leadingHole(*os.File, int64) int64 { return 0 }
