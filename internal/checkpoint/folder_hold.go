package checkpoint

import (
	"context"
	"os"
	"runtime"
)

// maxHeldFiles stays well below the usual limit of open files.
const maxHeldFiles = 2000

// heldFiles is a folder with some shared files open, which can be read even after a job has removed them.
type heldFiles struct {
	*Folder
	open map[string]*os.File
}

// hold opens the shared files of m that are not copied yet, if s is a folder. A file that it
// cannot open is left to the reader. On Windows, the job could not remove an open one.
func hold(s Store, m Manifest, copied map[string]string) (_ Store, release func()) {
	folder, ok := s.(*Folder)
	if !ok || runtime.GOOS == "windows" {
		return s, func() {}
	}
	h := heldFiles{folder, map[string]*os.File{}}
	for name := range namesIn(m) {
		if copied[name] == "" && sharedName.MatchString(name) && len(h.open) < maxHeldFiles {
			if file, err := os.Open(folder.sharedPath(name)); err == nil {
				h.open[name] = file
			}
		}
	}
	return h, func() {
		for _, file := range h.open {
			_ = file.Close() // nothing was written
		}
	}
}

func (h heldFiles) File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	file := h.open[name]
	if file == nil {
		return h.Folder.File(ctx, id, name, buffer)
	}
	return readAll(file, buffer)
}
