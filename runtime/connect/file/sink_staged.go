package file

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// A stagedFile is an output that only ever grows by committed rows.
//
// Rows go first to a staging file. Preparing a batch seals that, and the commit
// copies it to the output. The output's size thus says how far publishing has
// come, so that can be cut off anywhere and taken up again.
//
// A worker may freeze between any two system calls, and wake after a successor has
// taken over. No check could stop it in time, so each step is harmless when late.
// This rests on what the job provides: a successor has a higher epoch, and restores
// the last checkpoint that any predecessor can commit.
//
//  1. Every entry of the staging folder has its maker's epoch in its name, and is
//     made once. So a late write reaches only the writer's own unsealed file, and a
//     late removal never hits something newer of the same name.
//  2. The output is changed only for a complete checkpoint, and rows are written at
//     their offset. That checkpoint is part of every successor's history, so a late
//     write puts the same bytes in the same place.
//  3. The output is emptied only through a gate, a folder that the first batch names.
//     Whoever commits that batch empties the file, removes the gate, and only then
//     publishes. So once there is a row to lose, emptying fails for want of the gate.
//  4. A sealed file is removed once its rows are durable in the output, where a
//     successor that misses it finds them. Or it is swept by a task that has published
//     all of its restored checkpoint, and is of no higher epoch than that task. A
//     successor needs only that same checkpoint's files and its own.
//  5. The staging folder is removed only when empty, and is made again when missed.
type stagedFile struct {
	next     outputState // the open batch
	restored outputState // zero at a first start
	epoch    uint64

	disk      sinkDisk
	folder    stagingFolder
	output    *outputFile
	published int64 // how much of the output is known to be in place

	rest    []byte // of a torn row, to be written after the published ones
	begun   bool
	staging sinkHandle // of next.Staged[0]; nil until a row follows the last seal
}

var outputCRC = crc32.MakeTable(crc32.Castagnoli)

func (t sinkTarget) newStagedFile(output *outputFile) *stagedFile {
	return &stagedFile{epoch: t.start.Epoch, disk: t.disk, folder: stagingFolderOf(t.disk, output.path), output: output}
}

func (t sinkTarget) startStaged() (*stagedFile, error) {
	if t.addsToAbandoned() {
		return t.takeOver(t.ownPart(), t.header, os.O_CREATE)
	}
	output, err := t.openFirst(0)
	if err != nil {
		return nil, err
	}
	f := t.newStagedFile(output)
	f.next = outputState{Part: t.ownPart(), Header: t.header}
	if output.discards {
		f.next.Gate = f.epoch
		return f, nil
	}
	f.published, f.next.Size = output.sizeAtOpen(), output.sizeAtOpen()
	if f.next.CRC, err = f.checksum(); err != nil {
		return nil, errors.Join(err, output.close())
	}
	return f, nil
}

// begin publishes the restored checkpoint, and removes what was staged after it.
func (f *stagedFile) begin() error {
	f.begun = true
	if err := errors.Join(f.endTornRow(), f.output.Sync(), f.folder.create()); err != nil {
		return err
	}
	if f.restored.Size > 0 || f.restored.Gate != 0 {
		if err := f.publish(f.restored); err != nil {
			return err
		}
	}
	if err := f.folder.sweep(f.epoch); err != nil {
		return err
	}
	if f.next.Gate != 0 {
		if err := f.folder.createGate(f.next.Gate); err != nil {
			return err
		}
	}
	if f.next.Size == 0 && f.next.Header != "" {
		return f.write([]byte(f.next.Header))
	}
	return nil
}

func (f *stagedFile) write(rows []byte) error {
	if f.staging == nil {
		r := rowRange{Start: f.next.Size, Epoch: f.epoch}
		staging, err := f.folder.createRows(r)
		if err != nil {
			return err
		}
		f.staging, f.next.Staged = staging, []rowRange{r}
	}
	f.next.Size += int64(len(rows))
	f.next.CRC = crc32.Update(f.next.CRC, outputCRC, rows)
	f.next.Staged[0].End = f.next.Size
	_, err := f.staging.Write(rows)
	return err
}

// seal ends the open batch, and makes it durable.
func (f *stagedFile) seal() (batch outputState, err error) {
	batch, staging := f.next, f.staging
	f.next.Gate, f.next.Staged, f.staging = 0, nil, nil
	if staging != nil {
		err = errors.Join(staging.Sync(), staging.Close())
	}
	if err == nil && (staging != nil || batch.Gate != 0) {
		err = f.disk.syncFolder(f.folder.path)
	}
	return batch, err
}

// publish carries out a batch of a complete checkpoint, or what is left of it.
func (f *stagedFile) publish(batch outputState) error {
	if batch.Gate != 0 {
		if _, err := f.sizeInPlace(); err != nil {
			return err
		}
		if err := f.folder.emptyThroughGate(batch.Gate, f.output); err != nil {
			return err
		}
	}
	// A predecessor may be publishing the restored checkpoint too.
	if size, err := f.sizeInPlace(); err != nil {
		return err
	} else if size < f.published || size > max(f.published, f.restored.Size) {
		return f.changedDuringRun()
	}
	for _, r := range batch.Staged {
		if err := f.copyUnpublished(io.NewOffsetWriter(f.output, f.published), r); err != nil {
			return err
		}
		f.published = max(f.published, r.End)
		if err := f.output.Sync(); err != nil {
			return err
		}
		if err := f.folder.remove(f.folder.rows(r)); err != nil {
			return err
		}
	}
	return nil
}

// sizeInPlace returns the output's size, or an error if it has lost its name.
func (f *stagedFile) sizeInPlace() (int64, error) {
	named, err := f.disk.stat(f.output.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, fmt.Errorf("%s was removed during the run", f.output.path)
	case err != nil:
		return 0, err
	case !f.output.is(named):
		return 0, f.changedDuringRun()
	}
	return named.Size(), nil
}

func (f *stagedFile) changedDuringRun() error {
	return fmt.Errorf("%s was changed by something else during the run", f.output.path)
}

func (f *stagedFile) copyUnpublished(to io.Writer, r rowRange) error {
	start := max(r.Start, f.published)
	if start >= r.End {
		return nil
	}
	from, err := f.disk.open(f.folder.rows(r), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) && r.End <= f.restored.Size {
		if size, sizeErr := f.sizeInPlace(); sizeErr == nil && size >= r.End { // a predecessor was first
			_, err = io.Copy(to, io.NewSectionReader(f.output, start, r.End-start))
			return err
		}
	}
	if err != nil {
		return err
	}
	n, err := io.Copy(to, io.NewSectionReader(from, start-r.Start, r.End-start))
	if err == nil && n < r.End-start {
		err = fmt.Errorf("%s has been cut short", f.folder.rows(r))
	}
	return errors.Join(err, from.Close())
}

// close keeps what is sealed, since its checkpoint may have completed.
func (f *stagedFile) close() (err error) {
	if f.staging != nil {
		err = errors.Join(f.staging.Close(), f.folder.remove(f.folder.rows(f.next.Staged[0])))
	}
	if f.begun && f.next.Gate != 0 {
		err = errors.Join(err, f.folder.remove(f.folder.gate(f.next.Gate)))
	}
	if f.begun {
		_ = f.disk.remove(f.folder.path) // it stays unless it is empty
	}
	return errors.Join(err, f.output.close())
}
