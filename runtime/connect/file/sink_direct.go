package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// A directFile is the output of a run without checkpoints. Rows go to whichever
// file has the output's name, so that it can be rotated or removed.
type directFile struct {
	unstaged
	target sinkTarget
	path   string // absolute, since the program may change its working folder
	output *outputFile
}

func (t sinkTarget) openDirect() (*directFile, error) {
	path, err := absolutePath(t.pathOf(t.ownPart()))
	if err != nil {
		return nil, err
	}
	if t.addsToAbandoned() {
		t.overwrite, t.append = false, true
	}
	output, err := t.openFirst(os.O_APPEND)
	return &directFile{target: t, path: path, output: output}, err
}

// absolutePath is [filepath.Abs], but keeps a "..", which may follow a symbolic link.
func absolutePath(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return filepath.Abs(path) // there it does not
	} else if filepath.IsAbs(path) {
		return path, nil
	}
	folder, err := os.Getwd()
	return folder + pathSeparator + path, err
}

// begin needs no fence, since a job without checkpoints ends with any of its workers.
func (f *directFile) begin() error {
	if f.output.discards {
		if err := f.target.disk.empty(f.path); err != nil {
			return err
		}
	}
	return f.write(nil)
}

func (f *directFile) write(rows []byte) error {
	named, err := f.target.disk.stat(f.path)
	if err != nil || !f.output.is(named) {
		if err := f.reopen(); err != nil {
			return fmt.Errorf("the file was removed or replaced during the run: %w", err)
		}
		named = f.output.claim.file
	}
	if named.Size() == 0 {
		rows = append([]byte(f.target.header), rows...)
	}
	_, err = f.output.Write(rows)
	return err
}

// reopen keeps whatever the new file holds: Overwrite is for the start alone.
func (f *directFile) reopen() error {
	t := f.target
	t.append = true
	next, err := t.openFile(f.path, os.O_CREATE|os.O_APPEND, false)
	if err != nil {
		return err
	}
	previous := f.output
	f.output = next
	return errors.Join(t.checkKept(next), previous.close())
}

func (f *directFile) close() error { return f.output.close() }
