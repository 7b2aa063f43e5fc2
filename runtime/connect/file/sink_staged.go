package file

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// A stagedFile is an output that only ever grows by committed rows.
//
// Rows go first to a staging file, which is named after their offset in the
// output. A checkpoint seals it, and its commit appends it to the output. The
// output's size thus says how far publishing has come, so that can be cut off
// anywhere and taken up again.
//
// A worker that was frozen may wake after another has taken its files over. So
// rows are published at their offset, where a repeat changes nothing, and closing
// removes nothing that a successor needs.
type stagedFile struct {
	outputState // with the rows not yet sealed

	disk      sinkDisk
	output    *outputFile
	published int64 // the size of the output

	begun        bool
	staging      sinkHandle // nil until a row follows the last seal
	stagingStart int64
}

const stagingSuffix = ".staged"

var outputCRC = crc32.MakeTable(crc32.Castagnoli)

func (t sinkTarget) startStaged() (*stagedFile, error) {
	output, err := t.openFile(t.pathOf(t.ownPart()), os.O_CREATE)
	if err != nil {
		return nil, err
	}
	f := &stagedFile{outputState: outputState{Part: t.ownPart(), Header: t.header}, disk: t.disk, output: output}
	if f.published, err = t.keptAtFirstStart(output); err == nil {
		f.Size = f.published
		f.CRC, err = f.checksum()
	}
	if err != nil {
		return nil, errors.Join(err, output.close())
	}
	return f, nil
}

func (t sinkTarget) resumeStaged(state outputState) (*stagedFile, error) {
	path, flags := t.pathOf(state.Part), 0
	if state.Size == 0 {
		flags = os.O_CREATE
	}
	output, err := t.openFile(path, flags)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cannotResumeOutput(fmt.Errorf("%s has been removed", path))
	} else if err != nil {
		return nil, err
	}
	f := &stagedFile{outputState: state, disk: t.disk, output: output, published: output.sizeAtOpen()}
	if err := f.verify(); err != nil {
		return nil, errors.Join(cannotResumeOutput(err), output.close())
	}
	return f, nil
}

func cannotResumeOutput(err error) error {
	return fmt.Errorf("%w; put back what the checkpointed run left, or remove the checkpoints to start over", err)
}

// verify checks that the output and the staged rows add up to the checkpoint's.
func (f *stagedFile) verify() error {
	least := f.Size
	if len(f.Staged) > 0 {
		least = f.Staged[0].Start
	}
	if f.published < least || f.published > f.Size {
		return fmt.Errorf("%s has changed: it has %d bytes, and the checkpoint has %d", f.output.path, f.published, f.Size)
	}
	crc, err := f.checksum()
	switch {
	case err != nil:
		return fmt.Errorf("%s has changed, or its staged rows have: it has %d of the checkpoint's %d bytes, and the rest cannot be read: %w", f.output.path, f.published, f.Size, err)
	case crc != f.CRC && f.published < f.Size:
		return fmt.Errorf("%s has changed, or its rows in %s have", f.output.path, f.folder())
	case crc != f.CRC:
		return fmt.Errorf("%s has changed", f.output.path)
	}
	return nil
}

// checksum covers the output and the sealed rows that it lacks.
func (f *stagedFile) checksum() (uint32, error) {
	sum := crc32.New(outputCRC)
	if _, err := io.Copy(sum, io.NewSectionReader(f.output, 0, f.published)); err != nil {
		return 0, err
	}
	for _, r := range f.Staged {
		if err := f.copyUnpublished(sum, r); err != nil {
			return 0, err
		}
	}
	return sum.Sum32(), nil
}

func (f *stagedFile) copyUnpublished(to io.Writer, r rowRange) error {
	start := max(r.Start, f.published)
	if start >= r.End {
		return nil
	}
	from, err := os.Open(f.stagingPath(r.Start))
	if err != nil {
		return err
	}
	n, err := io.Copy(to, io.NewSectionReader(from, start-r.Start, r.End-start))
	if err == nil && n < r.End-start {
		err = fmt.Errorf("%s has been cut short", from.Name())
	}
	return errors.Join(err, from.Close())
}

func (f *stagedFile) folder() string {
	parent, name := filepath.Split(f.output.path)
	return parent + "." + name + stagingSuffix
}

func (f *stagedFile) stagingPath(start int64) string {
	return f.folder() + string(filepath.Separator) + strconv.FormatInt(start, 10)
}

// begin makes the first changes. They wait until the run is under way, so that
// a start which is refused destroys nothing.
func (f *stagedFile) begin() error {
	if f.begun {
		return nil
	}
	f.begun = true
	if f.published < f.output.sizeAtOpen() {
		if err := f.disk.empty(f.output.path); err != nil {
			return err
		}
	}
	if err := f.output.Sync(); err != nil {
		return err
	}
	if err := f.disk.makeFolder(f.folder()); err != nil {
		return err
	}
	if err := f.removeStale(); err != nil {
		return err
	}
	return f.disk.syncFolder(filepath.Dir(f.output.path))
}

// removeStale removes the staging files that the checkpoint does not hold.
func (f *stagedFile) removeStale() error {
	entries, err := os.ReadDir(f.folder())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		start, err := strconv.ParseInt(entry.Name(), 10, 64)
		if err != nil || slices.ContainsFunc(f.Staged, func(r rowRange) bool { return r.Start == start }) {
			continue
		}
		if err := f.removeStaging(start); err != nil {
			return err
		}
	}
	return nil
}

func (f *stagedFile) removeStaging(start int64) error {
	if err := f.disk.remove(f.stagingPath(start)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *stagedFile) write(rows []byte) error {
	if err := f.begin(); err != nil {
		return err
	}
	if f.staging == nil {
		staging, err := f.createStaging()
		if err != nil {
			return err
		}
		f.staging, f.stagingStart = staging, f.Size
	}
	f.Size += int64(len(rows))
	f.CRC = crc32.Update(f.CRC, outputCRC, rows)
	_, err := f.staging.Write(rows)
	return err
}

// createStaging makes the folder again if a predecessor has closed late.
func (f *stagedFile) createStaging() (sinkHandle, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	staging, err := f.disk.open(f.stagingPath(f.Size), flags)
	if !errors.Is(err, fs.ErrNotExist) {
		return staging, err
	}
	if err := errors.Join(f.disk.makeFolder(f.folder()), f.disk.syncFolder(filepath.Dir(f.output.path))); err != nil {
		return nil, err
	}
	return f.disk.open(f.stagingPath(f.Size), flags)
}

// seal makes the rows so far durable, for a checkpoint and all later ones.
func (f *stagedFile) seal(checkpoint uint64) error {
	if err := f.begin(); err != nil || f.staging == nil {
		return err
	}
	staging := f.staging
	f.staging = nil
	f.Staged = append(f.Staged, rowRange{f.stagingStart, f.Size, checkpoint})
	if err := errors.Join(staging.Sync(), staging.Close()); err != nil {
		return err
	}
	return f.disk.syncFolder(f.folder())
}

// publish appends the rows of a complete checkpoint, and of all before it.
func (f *stagedFile) publish(checkpoint uint64) error {
	if err := f.begin(); err != nil {
		return err
	}
	if err := f.checkUntouched(); err != nil {
		return err
	}
	for len(f.Staged) > 0 && f.Staged[0].checkpoint <= checkpoint {
		r := f.Staged[0]
		if _, err := f.output.Seek(f.published, io.SeekStart); err != nil {
			return err
		}
		if err := f.copyUnpublished(f.output, r); err != nil {
			return err
		}
		f.published = max(f.published, r.End)
		if err := f.output.Sync(); err != nil {
			return err
		}
		if err := f.removeStaging(r.Start); err != nil {
			return err
		}
		f.Staged = f.Staged[1:]
	}
	return nil
}

func (f *stagedFile) checkUntouched() error {
	now, err := os.Stat(f.output.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s was removed during the run", f.output.path)
	case err != nil:
		return err
	case !os.SameFile(now, f.output.claim.file) || now.Size() != f.published:
		return fmt.Errorf("%s was changed by something else during the run", f.output.path)
	}
	return nil
}

// dropStaging leaves the name alone if it is a successor's by now.
func (f *stagedFile) dropStaging() error {
	ours, oursErr := f.staging.Stat()
	named, namedErr := os.Stat(f.stagingPath(f.stagingStart))
	if oursErr != nil || namedErr != nil || !os.SameFile(ours, named) {
		return f.staging.Close()
	}
	return errors.Join(f.staging.Close(), f.removeStaging(f.stagingStart))
}

// close keeps the sealed rows, whose checkpoint may have completed.
func (f *stagedFile) close() (err error) {
	if f.staging != nil {
		err = f.dropStaging()
	}
	if f.begun && len(f.Staged) == 0 {
		_ = f.disk.remove(f.folder()) // it stays if someone has put a file in it
	}
	return errors.Join(err, f.output.close())
}
