package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/internal/filelock"
	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A sinkTarget is what a sink is asked to write to.
type sinkTarget struct {
	sinkConfig
	task   *topo.Task
	start  connect.Start[sinkState]
	path   string
	header string
}

// A sinkPart tells the files of a component's tasks apart. It is a task's
// index, or onlyPart.
type sinkPart int

const onlyPart sinkPart = -1

func (t sinkTarget) taskCount() int { return len(t.task.Tasks(t.task.Component())) }

func (t sinkTarget) ownPart() sinkPart {
	if t.taskCount() == 1 {
		return onlyPart
	}
	return sinkPart(t.task.Index())
}

// hasTask reports whether a task of this run writes the part.
func (t sinkTarget) hasTask(part sinkPart) bool {
	count := t.taskCount()
	return (part == onlyPart) == (count == 1) && int(part) < count
}

func (t sinkTarget) pathOf(part sinkPart) string {
	if part == onlyPart {
		return t.path
	}
	extension := filepath.Ext(t.path)
	return strings.TrimSuffix(t.path, extension) + "-" + strconv.Itoa(int(part)) + extension
}

// An outputFile is a regular file that a sink has open, locked and claimed.
type outputFile struct {
	sinkHandle
	path     string
	claim    *outputClaim
	discards bool // it holds data that is to be overwritten
}

// openFile changes nothing, but for making a missing file under O_CREATE.
func (t sinkTarget) openFile(path string, flags int, overwrite bool) (*outputFile, error) {
	if flags&os.O_CREATE != 0 {
		if err := makeFolders(t.disk, folderOf(path)); err != nil {
			return nil, err
		}
	}
	handle, err := t.disk.open(path, os.O_RDWR|flags)
	if err != nil {
		return nil, err
	}
	f := &outputFile{sinkHandle: handle, path: path, claim: t.newClaim()}
	// A file system that has no locks is still of use.
	inUse := errors.Is(handle.Lock(), filelock.ErrLocked)
	if f.claim.file, err = handle.Stat(); err == nil {
		f.discards = overwrite && f.sizeAtOpen() > 0
		err = f.claim.take()
	}
	if err == nil {
		err = keepFromInputs(t.task, path, f.claim.file, f.discards)
	}
	if err == nil && inUse && t.start.MayHavePredecessor {
		t.task.Logger().Warn("the output is locked, presumably by a frozen worker that this one replaces", "path", path)
	} else if err == nil && inUse {
		err = fmt.Errorf("another process writes to %s; stop that one, or choose another file", path)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *outputFile) sizeAtOpen() int64 { return f.claim.file.Size() }

// is reports whether info describes this file.
func (f *outputFile) is(info fs.FileInfo) bool { return os.SameFile(info, f.claim.file) }

func (f *outputFile) close() error {
	defer f.claim.release()
	return f.Close()
}

// openFirst opens the task's file where no checkpoint says what it must hold.
func (t sinkTarget) openFirst(flags int) (*outputFile, error) {
	f, err := t.openFile(t.pathOf(t.ownPart()), os.O_CREATE|flags, t.overwrite)
	if err != nil || t.overwrite {
		return f, err
	}
	if err := t.checkKept(f); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// checkKept returns an error unless rows may follow what f holds.
func (t sinkTarget) checkKept(f *outputFile) error {
	size := f.sizeAtOpen()
	if size == 0 {
		return nil
	}
	head, last := make([]byte, len(t.header)), make([]byte, 1)
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := f.ReadAt(last, size-1); err != nil {
		return err
	}
	switch {
	case string(head) == t.header && size == int64(len(head)): // a run left it with no rows
	case !t.append:
		return fmt.Errorf("%s holds data already; remove it, or give the sink file.Overwrite() or file.Append()", f.path)
	case string(head) != t.header:
		return fmt.Errorf("%s does not start with the header %q", f.path, t.header)
	case last[0] != '\n':
		return fmt.Errorf("the last row of %s has no newline, and may be cut short; complete or remove it", f.path)
	}
	return nil
}
