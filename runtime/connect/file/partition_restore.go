package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect"
)

const wentBack = "a checkpoint later than %d has published files, whose rows would come again; start from the latest checkpoint"

// answersFor says whether this task commits a stage's restored batches, and removes it.
func (s *partStore) answersFor(other stage) bool {
	return other.lineage == s.own.lineage && other.task%s.tasks == s.own.task
}

// checkRestored refuses a start that would lose or repeat rows. It changes nothing.
func (s *partStore) checkRestored() error {
	if len(s.start.Restored) == 0 {
		return nil
	}
	batches := map[stage][]partBatch{}
	for _, batch := range s.start.Restored {
		if from := stageOf(batch.BatchID); s.answersFor(from) {
			batches[from], s.restored[from] = append(batches[from], batch.Value), batch
		}
	}
	stages, err := listStages(s.disk)
	if err != nil {
		return err
	}
	for _, later := range stages {
		if s.answersFor(later) && later.epoch > s.start.Restored[0].Epoch {
			if err := s.checkNotPast(later, 0); err != nil {
				return err
			}
		}
	}
	for from, batches := range batches {
		if err := s.checkStage(from, batches); err != nil {
			return err
		}
	}
	return nil
}

func (s *partStore) checkNotPast(from stage, files int) error {
	published, err := from.published(s.disk)
	if err == nil && published > files {
		return connect.CannotResume(fmt.Errorf(wentBack, s.start.Checkpoint))
	}
	return err
}

func (s *partStore) checkStage(from stage, batches []partBatch) error {
	last := batches[len(batches)-1]
	if err := s.checkNotPast(from, last.after()); err != nil {
		return err
	}
	// A predecessor may be moving the mark, and then the files. So look at the files first.
	missing, lastMissing := error(nil), 0
	for _, batch := range batches {
		for _, p := range batch.Rolled {
			if err := from.checkHolds(s.disk, p); errors.Is(err, fs.ErrNotExist) {
				missing, lastMissing = s.lost(p, err), batch.after()
			} else if err != nil {
				return s.lost(p, err)
			}
		}
	}
	switch published, err := s.findMark(from, batches); {
	case errors.Is(err, fs.ErrNotExist) && last.Last:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		if _, err := s.disk.stat(from.folder()); err != nil {
			return connect.CannotResume(fmt.Errorf("checkpoint %d needs a folder that was removed, or that a later checkpoint was done with: %w; put it back or start from the latest checkpoint",
				s.start.Checkpoint, err))
		}
	case err != nil:
		return err
	case published < lastMissing:
		return missing
	}
	for _, p := range last.Open {
		if err := from.checkHolds(s.disk, p); err != nil {
			return s.lost(p, err)
		}
	}
	return s.checkForm(last.Form)
}

func (s *partStore) checkForm(form partForm) error {
	if err := s.encoder.try(form); err != nil {
		return connect.CannotResume(fmt.Errorf("checkpoint %d has staged rows that this program cannot finish: %w; run the earlier program and stop it in order, which publishes them",
			s.start.Checkpoint, err))
	}
	return nil
}

// findMark tries the counts from the lowest, so it cannot miss a mark that moves, as a listing can.
func (s *partStore) findMark(from stage, batches []partBatch) (published int, err error) {
	published = batches[0].Before
	_, err = s.disk.stat(from.mark(published))
	for i := 0; i < len(batches) && errors.Is(err, fs.ErrNotExist); i++ {
		published = batches[i].after()
		_, err = s.disk.stat(from.mark(published))
	}
	return published, err
}

func (s *partStore) lost(p stagedPart, cause error) error {
	return connect.CannotResume(fmt.Errorf("checkpoint %d has staged rows for %s, which are lost: %w; put them back", s.start.Checkpoint, p.Path, cause))
}

// begin makes the task's stage, and rolls the files that were open in the restored checkpoint.
func (s *partStore) begin(ctx context.Context) (err error) {
	s.sweepEarlier()
	if s.mark, err = s.own.create(s.disk); err != nil {
		return err
	}
	if err := s.disk.syncFolder("."); err != nil {
		return err
	}
	if s.own.task == 0 {
		s.sweepOtherJobs()
	}
	for _, batch := range s.start.Restored {
		if from := stageOf(batch.BatchID); s.restored[from].BatchID == batch.BatchID {
			if err := s.adopt(ctx, from, s.restored[from].Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// adopt keeps the names under which the files were to be published, and so their order. Those
// of a savepoint get new ones, since the job that it was taken of may yet publish the originals.
func (s *partStore) adopt(ctx context.Context, from stage, batch partBatch) error {
	for _, p := range batch.Open {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if s.named++; s.start.FromSavepoint {
			_, extension, _ := strings.Cut(path.Base(p.Path), ".")
			p.Path = path.Join(path.Dir(p.Path), partName(s.own, s.named)+"."+extension)
		}
		if err := s.readStaged(from, p, func(rows io.Reader) error {
			return s.encode(strconv.Itoa(s.named)+encodedSuffix, p.Path, batch.Form, rows)
		}); err != nil {
			return err
		}
	}
	return nil
}
