package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/internal/filelock"
	"github.com/topoc-dev/topoc/runtime/connect"
)

// A stage is the hidden folder of one run of one task.
//
// Besides files of rows it has a mark, which its owner keeps locked. The mark is made
// once, first, and is removed last. In between it is only renamed, and only forward:
// from "unsaved", while no checkpoint can list the stage, to "published-0" and upward.
// A user who removes old files may remove it too, which only costs the checks that it serves.
type stage struct {
	lineage string
	epoch   uint64
	task    int
}

const (
	unsavedMark   = "unsaved"
	publishedMark = "published-"
	// markText also keeps the stage from a user who removes all that is empty.
	markText = "A job stages rows in this folder, and its checkpoints need all of it.\n"
)

func stageOf(id connect.BatchID) stage { return stage{id.Lineage, id.Epoch, id.Task} }

func (s stage) folder() string {
	return "." + s.lineage + "-" + strconv.FormatUint(s.epoch, 10) + "-" + strconv.Itoa(s.task) + stagingSuffix
}

func (s stage) entry(name string) string { return s.folder() + "/" + name }

func (s stage) mark(published int) string { return s.entry(publishedMark + strconv.Itoa(published)) }

func isMark(name string) bool { return name == unsavedMark || strings.HasPrefix(name, publishedMark) }

var stageNames = regexp.MustCompile(`^\.([A-Za-z0-9]{24,})-(\d+)-(\d+)\.staged$`)

func parseStage(folder string) (s stage, ok bool) {
	match := stageNames.FindStringSubmatch(folder)
	if match == nil {
		return s, false
	}
	s.lineage = match[1]
	s.epoch, _ = strconv.ParseUint(match[2], 10, 64)
	s.task, _ = strconv.Atoi(match[3])
	return s, s.folder() == folder
}

func listStages(disk partDisk) (stages []stage, _ error) {
	names, err := disk.list(".")
	for _, name := range names {
		if s, ok := parseStage(name); ok {
			stages = append(stages, s)
		}
	}
	return stages, err
}

// create returns the locked mark. Until it is locked, another job may take the stage for a leftover.
func (s stage) create(disk partDisk) (sinkHandle, error) {
	if err := disk.makeFolder(s.folder()); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	mark, err := s.lock(disk, unsavedMark, os.O_CREATE)
	if errors.Is(err, filelock.ErrLocked) || errors.Is(err, fs.ErrNotExist) {
		return nil, connect.Transient(err)
	} else if err != nil {
		return nil, err
	}
	_, err = io.WriteString(mark, markText)
	return mark, err
}

// lock opens the mark. On a file system that has no locks, only its maker gets it.
func (s stage) lock(disk partDisk, name string, create int) (sinkHandle, error) {
	mark, err := disk.open(s.entry(name), os.O_RDWR|create)
	if err != nil {
		return nil, err
	}
	if err = mark.Lock(); err == nil || create != 0 && !errors.Is(err, filelock.ErrLocked) {
		_, err = disk.stat(s.entry(name)) // its last holder may have renamed or removed it
	}
	if err != nil {
		return nil, errors.Join(err, mark.Close())
	}
	return mark, nil
}

// published returns the count in the mark, or 0 if there is none.
func (s stage) published(disk partDisk) (int, error) {
	names, err := disk.list(s.folder())
	for _, name := range names {
		if count, ok := strings.CutPrefix(name, publishedMark); ok {
			return strconv.Atoi(count)
		}
	}
	return 0, ignoreMissing(err)
}

func (s stage) checkHolds(disk partDisk, p stagedPart) error {
	info, err := disk.stat(s.entry(p.Staged))
	if err != nil {
		return err
	}
	return checkNotCut(s.entry(p.Staged), info, p.Size)
}

func checkNotCut(path string, info fs.FileInfo, size int64) error {
	if info.Size() < size {
		return fmt.Errorf("%s has been cut from %d bytes to %d", path, size, info.Size())
	}
	return nil
}

func (s stage) remove(disk partDisk) error {
	names, err := disk.list(s.folder())
	if err != nil {
		return ignoreMissing(err)
	}
	if i := slices.IndexFunc(names, isMark); i >= 0 {
		names[i], names[len(names)-1] = names[len(names)-1], names[i]
	}
	for _, name := range names {
		if err := ignoreMissing(disk.remove(s.entry(name))); err != nil {
			return err
		}
	}
	return ignoreMissing(disk.remove(s.folder()))
}
