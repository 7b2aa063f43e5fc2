package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/topoc-dev/topoc/internal/compile"
)

// A change replaces, creates or removes one file.
type change struct {
	compile.File
	staged string // a temporary file that holds New
}

// update brings the disk up to date, entirely or not at all. Everything is
// written beside its destination first, since that is the step likely to fail.
func update(files []compile.File) error {
	var removals, writes []change
	defer func() {
		for _, c := range writes {
			_ = os.Remove(c.staged) // already gone if it was renamed
		}
	}()
	for _, file := range files {
		switch {
		case !file.Stale():
		case file.New == nil:
			removals = append(removals, change{File: file})
		default:
			staged, err := stage(file.Path, file.New)
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", file.Path, err)
			}
			writes = append(writes, change{file, staged})
		}
	}
	// Where letter case is ignored, an orphan and a new output can be one file.
	changes := slices.Concat(removals, writes)
	for i, c := range changes {
		if err := c.apply(); err != nil {
			for _, done := range slices.Backward(changes[:i]) {
				err = errors.Join(err, done.undo())
			}
			return err
		}
	}
	return nil
}

func (c change) apply() error {
	if c.New == nil {
		return os.Remove(c.Path)
	}
	return os.Rename(c.staged, c.Path)
}

func (c change) undo() error {
	if c.Old == nil {
		return os.Remove(c.Path)
	}
	staged, err := stage(c.Path, c.Old)
	if err != nil {
		return err
	}
	return os.Rename(staged, c.Path)
}

// stage writes data to a new file beside path, under a name that Go ignores,
// and with path's permissions if it exists.
func stage(path string, data []byte) (string, error) {
	staged := filepath.Join(filepath.Dir(path), ".topoc-"+rand.Text())
	err := os.WriteFile(staged, data, 0o666)
	if old, statErr := os.Stat(path); err == nil && statErr == nil {
		err = os.Chmod(staged, old.Mode().Perm())
	}
	if err != nil {
		_ = os.Remove(staged)
		// The temporary name would only confuse.
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		return "", err
	}
	return staged, nil
}

// create writes new files, all or none, and never replaces one.
func create(files []compile.File) error {
	for i, file := range files {
		if err := createFile(file); err != nil {
			for _, done := range files[:i] {
				err = errors.Join(err, os.Remove(done.Path))
			}
			return err
		}
	}
	return nil
}

func createFile(file compile.File) error {
	f, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(file.New)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Path))
	}
	return nil
}
