package checkpoint

import (
	"context"
	"os"
	"runtime"
)

// maxHeldFiles stays well below the usual limit of open files.
const maxHeldFiles = 2000

// A Holder is a [Store] that can ask a running job to keep a checkpoint's contents
// until release is called. It may fail to, and the job may need the room.
type Holder interface {
	Hold(ctx context.Context, id uint64) (release func())
}

// heldFiles is a folder with some shared files open, which can be read even after a job has removed them.
type heldFiles struct {
	*Folder
	open map[string]*os.File
}

// hold keeps the shared files of m readable while a job goes on, if it can.
func hold(ctx context.Context, s Store, m Manifest, copied map[string]string, wasOvertaken bool) (_ Store, release func()) {
	// On Windows, the job could not remove an open file.
	if folder, ok := s.(*Folder); ok && runtime.GOOS != "windows" {
		return holdOpen(folder, m, copied)
	}
	// Asking is a write, which most copies can do without.
	if holder, ok := s.(Holder); ok && wasOvertaken && len(m.Files) > 0 {
		return s, holder.Hold(ctx, m.ID)
	}
	return s, func() {}
}

// holdOpen opens the files that are not copied yet. One that it cannot open is left to the reader.
func holdOpen(folder *Folder, m Manifest, copied map[string]string) (_ Store, release func()) {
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
