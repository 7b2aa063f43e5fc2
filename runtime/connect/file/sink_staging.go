package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	stagingSuffix = ".staged"
	gateName      = "overwrite"
)

// A stagingFolder lies beside an output. It holds staging files, named START.EPOCH,
// and gates, named overwrite.EPOCH. Epoch 0 is left out of a name.
type stagingFolder struct {
	disk       sinkDisk
	path       string
	outputName string
}

func stagingFolderOf(disk sinkDisk, output string) stagingFolder {
	parent, name := filepath.Split(output)
	return stagingFolder{disk, parent + "." + name + stagingSuffix, name}
}

func (s stagingFolder) entry(name string, epoch uint64) string {
	if epoch != 0 {
		name += "." + strconv.FormatUint(epoch, 10)
	}
	return s.path + pathSeparator + name
}

func (s stagingFolder) rows(r rowRange) string {
	return s.entry(strconv.FormatInt(r.Start, 10), r.Epoch)
}

func (s stagingFolder) gate(epoch uint64) string { return s.entry(gateName, epoch) }

// epochOfEntry returns false for a name that no sink has made.
func epochOfEntry(entry string) (uint64, bool) {
	name, suffix, hasEpoch := strings.Cut(entry, ".")
	if _, err := strconv.ParseInt(name, 10, 64); err != nil && name != gateName {
		return 0, false
	}
	epoch, err := strconv.ParseUint(suffix, 10, 64)
	return epoch, err == nil || !hasEpoch
}

// create makes the folder, and makes its name and the output's durable.
func (s stagingFolder) create() error {
	if err := s.disk.makeFolder(s.path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return s.disk.syncFolder(folderOf(s.path))
}

// add makes an entry. Each predecessor that closes late removes the folder if it
// finds it empty, so that may have to be made again.
func (s stagingFolder) add(makeEntry func() error) error {
	const mostPredecessors = 8
	err := makeEntry()
	for i := 0; i < mostPredecessors && errors.Is(err, fs.ErrNotExist); i++ {
		if err = s.create(); err == nil {
			err = makeEntry()
		}
	}
	return err
}

func (s stagingFolder) createRows(r rowRange) (file sinkHandle, _ error) {
	err := s.add(func() (err error) {
		file, err = s.disk.open(s.rows(r), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		return err
	})
	return file, err
}

func (s stagingFolder) createGate(epoch uint64) error {
	return s.add(func() error { return s.disk.makeFolder(s.gate(epoch)) })
}

func (s stagingFolder) hasGate(epoch uint64) (bool, error) {
	_, err := s.disk.stat(s.gate(epoch))
	return err == nil, ignoreMissing(err)
}

// emptyThroughGate empties the output if the gate is there, and then takes the gate
// away for good. The path leads into the gate and out again, so that finding the gate
// and emptying the file are one system call.
func (s stagingFolder) emptyThroughGate(epoch uint64, output sinkHandle) error {
	open, err := s.hasGate(epoch) // all that protects Windows, which drops a ".." unseen
	if open {
		err = s.disk.empty(strings.Join([]string{s.gate(epoch), "..", "..", s.outputName}, pathSeparator))
	}
	if ignoreMissing(err) != nil {
		return err
	}
	if err := output.Sync(); err != nil {
		return err
	}
	if err := s.remove(s.gate(epoch)); err != nil {
		return err
	}
	return ignoreMissing(s.disk.syncFolder(s.path))
}

func (s stagingFolder) remove(entry string) error { return ignoreMissing(s.disk.remove(entry)) }

// sweep removes the entries of an epoch and of all before it.
func (s stagingFolder) sweep(upTo uint64) error {
	entries, err := s.disk.list(s.path)
	if err != nil {
		return ignoreMissing(err)
	}
	for _, entry := range entries {
		if epoch, ours := epochOfEntry(entry.Name()); ours && epoch <= upTo {
			if err := s.remove(s.path + pathSeparator + entry.Name()); err != nil {
				return err
			}
		}
	}
	return nil
}
