package file

import (
	"errors"
	"io/fs"
)

// checkSavepoint is checkRestored for a job that has gone back. It keeps those of the savepoint's
// open files that no later checkpoint has published, and notes the stages that are left behind.
func (s *partStore) checkSavepoint() error {
	if len(s.start.Restored) == 0 {
		return nil
	}
	isLeftToTask := func(other stage) bool { return s.isOfSavepoint(other) && other.task%s.tasks == s.own.task }
	for _, batch := range s.start.Restored {
		if from := stageOf(batch.BatchID); isLeftToTask(from) {
			s.restored[from] = batch
		}
	}
	for from, batch := range s.restored {
		var err error
		if batch.Value.Open, err = s.unpublished(from, batch.Value); err != nil {
			return err
		}
		s.restored[from] = batch
	}
	stages, err := listStages(s.disk)
	for _, other := range stages {
		if isLeftToTask(other) {
			s.next.Replaces = append(s.next.Replaces, other.folder())
		}
	}
	return err
}

func (s *partStore) isOfSavepoint(other stage) bool {
	return s.start.FromSavepoint && len(s.start.Restored) > 0 && other.lineage == s.start.Restored[0].Lineage
}

// unpublished returns the open files of a savepoint's batch that are still to be published.
func (s *partStore) unpublished(from stage, batch partBatch) (open []stagedPart, _ error) {
	var gone []string
	for _, p := range batch.Open {
		if _, err := s.disk.stat(p.Path); err == nil {
			continue
		}
		switch err := from.checkHolds(s.disk, p); {
		case errors.Is(err, fs.ErrNotExist):
			gone = append(gone, p.Path)
		case err != nil:
			return nil, s.lost(p, err)
		default:
			open = append(open, p)
		}
	}
	if len(gone) > 0 {
		s.log.Warn("files that were open in the savepoint are not in the root; their rows are missing unless the job has published them since",
			"files", len(gone), "first", gone[0])
	}
	if len(open) == 0 {
		return nil, nil
	}
	return open, s.checkForm(batch.Form)
}
