package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/internal/filelock"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A sinkTarget is what a sink is asked to write to.
type sinkTarget struct {
	sinkConfig
	task   *engine.Task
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

func (t sinkTarget) stateName() string {
	return "a sink for " + filepath.ToSlash(filepath.Clean(t.path))
}

// An outputFile is a regular file that one sink of this process has open.
type outputFile struct {
	sinkHandle
	path  string
	claim *outputClaim
}

func (t sinkTarget) openFile(path string, flags int) (*outputFile, error) {
	if flags&os.O_CREATE != 0 {
		if err := t.disk.makeFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	handle, err := t.disk.open(path, os.O_RDWR|flags)
	if err != nil {
		return nil, err
	}
	f := &outputFile{sinkHandle: handle, path: path, claim: &outputClaim{task: (*topo.Task)(t.task), parts: []string{path}}}
	// A file system that has no locks is still of use.
	inUse := errors.Is(handle.Lock(), filelock.ErrLocked)
	if f.claim.file, err = handle.Stat(); err == nil {
		err = f.claim.take()
	}
	if err == nil && inUse && t.task.MayHavePredecessor() {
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

func (f *outputFile) write(rows []byte) error {
	_, err := f.Write(rows)
	return err
}

func (f *outputFile) close() error {
	defer f.claim.release()
	return f.Close()
}

// keptAtFirstStart returns how many bytes of f stay: all or none.
func (t sinkTarget) keptAtFirstStart(f *outputFile) (int64, error) {
	size := f.sizeAtOpen()
	if size == 0 || t.overwrite {
		return 0, nil
	}
	head, last := make([]byte, len(t.header)), make([]byte, 1)
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	if _, err := f.ReadAt(last, size-1); err != nil {
		return 0, err
	}
	switch {
	case string(head) == t.header && size == int64(len(head)): // a run left it with no rows
	case !t.append:
		return 0, fmt.Errorf("%s holds data already; remove it, or give the sink file.Overwrite() or file.Append()", f.path)
	case string(head) != t.header:
		return 0, fmt.Errorf("%s does not start with the header %q", f.path, t.header)
	case last[0] != '\n':
		return 0, fmt.Errorf("the last row of %s has no newline, and may be cut short; complete or remove it", f.path)
	}
	return size, nil
}

// headerAfter returns the header that a file lacks if it keeps so many bytes.
func (t sinkTarget) headerAfter(kept int64) string {
	if kept > 0 {
		return ""
	}
	return t.header
}

// openDirect opens the task's file for a run without checkpoints.
func (t sinkTarget) openDirect() (_ rowWriter, header string, err error) {
	f, err := t.openFile(t.pathOf(t.ownPart()), os.O_CREATE|os.O_APPEND)
	if err != nil {
		return nil, "", err
	}
	kept, err := t.keptAtFirstStart(f)
	if err == nil && kept < f.sizeAtOpen() {
		err = t.disk.empty(f.path)
	}
	if err != nil {
		return nil, "", errors.Join(err, f.close())
	}
	return f, t.headerAfter(kept), nil
}
