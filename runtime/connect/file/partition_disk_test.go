package file

import (
	"io/fs"
	"os"
)

// A diskStep is a call of a [partDisk], or of one of its files.
type diskStep struct{ op, path, to string }

// watched calls before ahead of each step, which an error prevents. It leaves out the
// waiting of a sync, which no test here could observe.
func watched(before func(diskStep) error) RollOption {
	if before == nil {
		before = func(diskStep) error { return nil }
	}
	return RollOption{func(c *rollConfig) {
		c.openDisk = func(root string) (partDisk, error) {
			disk, err := openRootDisk(root)
			return watchedDisk{disk, before}, err
		}
	}}
}

type watchedDisk struct {
	partDisk
	before func(diskStep) error
}

func (d watchedDisk) do(op, path string, step func(string) error) error {
	if err := d.before(diskStep{op: op, path: path}); err != nil {
		return err
	}
	return step(path)
}

func (d watchedDisk) open(path string, flags int) (sinkHandle, error) {
	op := "open"
	if flags&os.O_CREATE != 0 {
		op = "create"
	}
	var f sinkHandle
	err := d.do(op, path, func(string) (err error) {
		f, err = d.partDisk.open(path, flags)
		return err
	})
	if err != nil {
		return nil, err
	}
	return watchedFile{f, d, path}, nil
}

func (d watchedDisk) stat(path string) (fs.FileInfo, error) {
	if err := d.before(diskStep{op: "stat", path: path}); err != nil {
		return nil, err
	}
	return d.partDisk.stat(path)
}

func (d watchedDisk) list(path string) ([]string, error) {
	if err := d.before(diskStep{op: "list", path: path}); err != nil {
		return nil, err
	}
	return d.partDisk.list(path)
}

func (d watchedDisk) rename(from, to string) error {
	if err := d.before(diskStep{"rename", from, to}); err != nil {
		return err
	}
	return d.partDisk.rename(from, to)
}

func (d watchedDisk) remove(path string) error { return d.do("remove", path, d.partDisk.remove) }

func (d watchedDisk) makeFolder(path string) error { return d.do("mkdir", path, d.partDisk.makeFolder) }

func (d watchedDisk) syncFolder(path string) error {
	return d.do("sync", path, func(string) error {
		_, err := d.partDisk.stat(path)
		return err
	})
}

type watchedFile struct {
	sinkHandle
	disk watchedDisk
	path string
}

// Write is two steps, so that it can be cut in the middle.
func (f watchedFile) Write(p []byte) (int, error) {
	for _, half := range [][]byte{p[:len(p)/2], p[len(p)/2:]} {
		if err := f.disk.before(diskStep{op: "write", path: f.path}); err != nil {
			return 0, err
		}
		if _, err := f.sinkHandle.Write(half); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (f watchedFile) Sync() error { return f.disk.before(diskStep{op: "sync", path: f.path}) }
