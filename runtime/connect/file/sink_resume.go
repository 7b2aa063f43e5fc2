package file

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// resumeStaged opens a file that the restored checkpoint describes.
func (t sinkTarget) resumeStaged(state outputState) (*stagedFile, error) {
	path, flags := t.pathOf(state.Part), 0
	if state.Size == 0 {
		flags = os.O_CREATE
	}
	output, err := t.openFile(path, flags, false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cannotResumeOutput(fmt.Errorf("%s has been removed", path))
	} else if err != nil {
		return nil, err
	}
	f := t.newStagedFile(output)
	f.restored, f.next = state, state
	f.next.Gate, f.next.Staged = 0, nil
	if err := f.verify(); err != nil {
		return nil, errors.Join(cannotResumeOutput(err), output.close())
	}
	return f, nil
}

func cannotResumeOutput(err error) error {
	return connect.CannotResume(fmt.Errorf("%w; put back what the checkpointed run left", err))
}

// measure finds how much is published. The gate comes first, since what the output
// holds while that stands is yet to be discarded.
func (f *stagedFile) measure() (err error) {
	if f.restored.Gate != 0 {
		if stands, err := f.folder.hasGate(f.restored.Gate); stands || err != nil {
			return err
		}
	}
	f.published, err = f.sizeInPlace()
	return err
}

// verify checks that the output and the staged rows add up to the checkpoint's.
func (f *stagedFile) verify() error {
	if err := f.measure(); err != nil {
		return err
	}
	want, least := f.restored, f.restored.Size
	if len(want.Staged) > 0 {
		least = want.Staged[0].Start
	}
	if f.published < least || f.published > want.Size {
		return fmt.Errorf("%s has changed: it has %d bytes, and the checkpoint has %d", f.output.path, f.published, want.Size)
	}
	crc, err := f.checksum()
	switch {
	case err != nil:
		return fmt.Errorf("%s has changed, or its staged rows have: it has %d of the checkpoint's %d bytes, and the rest cannot be read: %w", f.output.path, f.published, want.Size, err)
	case crc != want.CRC && f.published < want.Size:
		return fmt.Errorf("%s has changed, or its rows in %s have", f.output.path, f.folder.path)
	case crc != want.CRC:
		return fmt.Errorf("%s has changed", f.output.path)
	}
	return nil
}

// checksum covers the output and the restored rows that it lacks.
func (f *stagedFile) checksum() (uint32, error) {
	sum := crc32.New(outputCRC)
	if _, err := io.Copy(sum, io.NewSectionReader(f.output, 0, f.published)); err != nil {
		return 0, err
	}
	for _, r := range f.restored.Staged {
		if err := f.copyUnpublished(sum, r); err != nil {
			return 0, err
		}
	}
	return sum.Sum32(), nil
}
