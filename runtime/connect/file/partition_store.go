package file

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// A partBatch is what a checkpoint holds of a task. Its form is kept for ever.
type partBatch struct {
	// Before counts the rolled files of the task's earlier batches in this run.
	Before int          `json:"before"`
	Rolled []stagedPart `json:"rolled,omitempty"`
	Open   []stagedPart `json:"open,omitempty"`
	// Form is that of the open files.
	Form partForm `json:"form,omitzero"`
	// Last says that the run ends with this batch, and then removes its stage.
	Last bool `json:"last,omitempty"`
	// Replaces has the folders of the stages that a start from a savepoint has left behind.
	Replaces []string `json:"replaces,omitempty"`
}

func (b partBatch) after() int { return b.Before + len(b.Rolled) }

// A stagedPart is a file in a stage.
type stagedPart struct {
	Staged string `json:"staged"` // its name there
	Path   string `json:"path"`   // where it is published, from the root
	Size   int64  `json:"size"`
}

// The names of staged files are a number and one of these. None has an extension.
const (
	rowsSuffix    = "-rows"    // the header and the rows
	encodedSuffix = "-encoded" // a finished file that was made from those
)

// A partStore stages a task's files, and publishes each of them once.
//
// Each run of each task has a [stage], a hidden folder in the root. Rows are appended to
// files there. A file that rolls is finished on the spot: as it is, or by encoding it
// into another. A batch lists the files that have rolled, and the size of each open one.
// Its commit renames the rolled ones into their folders.
//
// A process may die, or freeze and wake much later, between any two system calls. No
// check could stop it in time, so each step is harmless when it is repeated or late.
// This rests on what the job provides: only a complete checkpoint is committed, and a
// successor has a higher epoch and restores the last one that any predecessor can commit.
//
//  1. A staged name is made once, by the owner of its stage. Only the owner writes to the
//     file, only at its end, and never after it has rolled. Nothing is truncated.
//  2. All that a batch lists is durable, with its name, before the batch is returned.
//  3. Only the rename of a rolled file publishes. It uses up the staged name, which by 1
//     never comes back. So whoever repeats it does nothing, wherever the file is by then.
//  4. A successor never takes over an open file, to which a predecessor may yet add. It
//     copies the part that the checkpoint holds, which by 1 is fixed, to a rolled file of
//     its own. That is published with its own first checkpoint, so of all the runs that
//     restore one checkpoint, at most one publishes the copy; and then no later checkpoint
//     of the predecessor, which alone could publish the original, is ever complete.
//  5. Rows are removed only when no checkpoint that can be restored lists them: the source
//     of an encoded file at that file's commit; an earlier stage at the start if the
//     restored checkpoint does not list it, and otherwise at the first commit of this run;
//     a stage whose last batch is published. A stage of a higher epoch is never removed.
//  6. A stage's mark counts the files that may have left it, and is durable before they do.
//     So a file that is missing beyond the mark was lost, and a mark beyond the restored
//     checkpoint shows that a later one has published rows which would come again.
//  7. A commit returns only when both ends of its renames are durable, whoever made them.
//     So a power cut cannot put a file back in a stage that a later checkpoint has forgotten.
//  8. After a start from a savepoint, the stages of its lineage are removed only once the
//     copies of its open files are published. So such a file is staged or was published.
//
// By 2, 4 and 5 no row is lost. By 3 and 4 none is published twice. By 1 and 2 a published
// file is whole and never changes.
type partStore struct {
	disk    partDisk
	log     *slog.Logger
	start   connect.Start[partBatch]
	tasks   int
	encoder *partEncoder

	own      stage
	mark     sinkHandle                         // locked; nil until the stage is made
	isSaved  bool                               // a checkpoint may list the stage
	restored map[stage]connect.Batch[partBatch] // the last batch of each stage that the checkpoint lists, with the open files to adopt

	named       int // files so far
	next        partBatch
	unsynced    map[string]bool // paths of files
	hasNewNames bool
	uncommitted int  // batches
	hasEnded    bool // the last batch of the run is committed
	out         *bufio.Writer
}

func openPartStore(t *topo.Task, root string, config rollConfig, start connect.Start[partBatch], encoder *partEncoder) (*partStore, error) {
	disk, err := config.openDisk(root)
	if err != nil {
		return nil, err
	}
	s := &partStore{
		disk: disk, log: t.Logger().With("root", root), start: start, tasks: len(t.Tasks(t.Component())), encoder: encoder,
		own: stage{start.Lineage, start.Epoch, t.Index()}, restored: map[stage]connect.Batch[partBatch]{}, unsynced: map[string]bool{},
	}
	check := s.checkRestored
	if start.FromSavepoint {
		check = s.checkSavepoint
	}
	if err := check(); err != nil {
		return nil, errors.Join(err, disk.close())
	}
	return s, nil
}

func (s *partStore) newPart(folder string) stagedPart {
	s.named++
	return stagedPart{Staged: strconv.Itoa(s.named) + rowsSuffix, Path: path.Join(folder, partName(s.own, s.named)+s.encoder.extension)}
}

// flush empties a file's buffer into the stage.
func (s *partStore) flush(p *openPart) error {
	if p.isOnDisk && len(p.buffer) == 0 {
		return nil
	}
	flags := os.O_WRONLY | os.O_APPEND
	if !p.isOnDisk {
		flags, s.hasNewNames = flags|os.O_CREATE|os.O_EXCL, true
	}
	name := s.own.entry(p.Staged)
	f, err := s.disk.open(name, flags)
	if err != nil {
		return explainLoss(err)
	}
	if info, statErr := f.Stat(); statErr != nil {
		err = statErr
	} else if info.Size() > p.Size {
		err = fmt.Errorf("%s was added to by something else during the run", name)
	} else if err = checkNotCut(name, info, p.Size); err == nil {
		_, err = f.Write(p.buffer)
	}
	p.Size += int64(len(p.buffer))
	p.buffer, p.isOnDisk, s.unsynced[name] = p.buffer[:0], true, true
	return errors.Join(err, f.Close())
}

// finish adds a file to the rolled ones of the next batch.
func (s *partStore) finish(p *openPart) error {
	if s.encoder.form.isPlain() {
		if err := s.flush(p); err != nil {
			return err
		}
		s.next.Rolled = append(s.next.Rolled, p.stagedPart)
		return explainLoss(s.own.checkHolds(s.disk, p.stagedPart)) // it may have lain idle for long
	}
	name := strings.TrimSuffix(p.Staged, rowsSuffix) + encodedSuffix
	if !p.isOnDisk {
		return s.encode(name, p.Path, s.encoder.form, bytes.NewReader(p.buffer))
	}
	delete(s.unsynced, s.own.entry(p.Staged))
	return s.readStaged(s.own, p.stagedPart, func(rows io.Reader) error {
		return s.encode(name, p.Path, s.encoder.form, io.MultiReader(rows, bytes.NewReader(p.buffer)))
	})
}

func (s *partStore) readStaged(from stage, p stagedPart, read func(io.Reader) error) error {
	if err := from.checkHolds(s.disk, p); err != nil {
		return explainLoss(err)
	}
	f, err := s.disk.open(from.entry(p.Staged), os.O_RDONLY)
	if err != nil {
		return explainLoss(err)
	}
	return errors.Join(read(io.NewSectionReader(f, 0, p.Size)), f.Close())
}

// encode makes a rolled file of a header and its rows.
func (s *partStore) encode(name, destination string, form partForm, staged io.Reader) error {
	f, err := s.disk.open(s.own.entry(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return explainLoss(err)
	}
	if s.out == nil {
		s.out = bufio.NewWriterSize(nil, sinkBufferSize)
	}
	s.out.Reset(f)
	if err = s.encoder.encode(s.out, form, staged); err == nil {
		err = s.out.Flush()
	}
	info, statErr := f.Stat()
	if err := errors.Join(err, statErr, f.Close()); err != nil {
		return fmt.Errorf("finishing %s: %w", destination, err)
	}
	s.next.Rolled = append(s.next.Rolled, stagedPart{name, destination, info.Size()})
	s.unsynced[s.own.entry(name)], s.hasNewNames = true, true
	return nil
}

// prepare completes a batch that lists the open files, and makes it durable.
func (s *partStore) prepare(batch partBatch) (partBatch, error) {
	batch.Before, batch.Rolled, batch.Replaces = s.next.Before, s.next.Rolled, s.next.Replaces
	s.next = partBatch{Before: batch.after()}
	s.uncommitted++
	s.hasEnded = false
	if len(batch.Open) > 0 {
		batch.Form = s.encoder.form
	}
	var names []string
	for _, parts := range [][]stagedPart{batch.Rolled, batch.Open} {
		for _, p := range parts {
			if name := s.own.entry(p.Staged); s.unsynced[name] {
				names = append(names, name)
				delete(s.unsynced, name)
			}
		}
	}
	if err := syncEach(names, func(name string) error { return syncFile(s.disk, name) }); err != nil || !s.start.Checkpointing {
		return batch, explainLoss(err)
	}
	if !s.isSaved {
		if err := s.disk.rename(s.own.entry(unsavedMark), s.own.mark(0)); err != nil {
			return batch, explainLoss(err)
		}
		s.isSaved, s.hasNewNames = true, true
	}
	if !s.hasNewNames {
		return batch, nil
	}
	s.hasNewNames = false
	return batch, explainLoss(s.disk.syncFolder(s.own.folder()))
}

// close keeps a stage that a checkpoint may need.
func (s *partStore) close() (err error) {
	if s.mark != nil {
		err = s.mark.Close()
		if s.hasEnded {
			s.sweepEarlier()
		}
		if s.hasEnded || !s.isSaved {
			s.discard(s.own)
		}
	}
	return errors.Join(err, s.disk.close())
}

// explainLoss is for an error about something that this run has staged, or has found staged.
func explainLoss(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("staged rows were removed during the run, by something else or by a worker that has taken over: %w", err)
	}
	return err
}
