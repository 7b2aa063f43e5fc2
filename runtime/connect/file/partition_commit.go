package file

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// commit is for a batch of this run, which comes once, or for a restored one, which
// another run may have published or be publishing. [partStore] has the invariants.
func (s *partStore) commit(batch connect.Batch[partBatch]) error {
	from := stageOf(batch.BatchID)
	if err := s.publish(from, batch.Value); err != nil {
		return err
	}
	for _, folder := range batch.Value.Replaces {
		if left, ok := parseStage(folder); ok {
			s.sweepIfAbandoned(left, true)
		}
	}
	if from != s.own {
		if batch.Value.Last && s.restored[from].BatchID == batch.BatchID {
			s.discard(from) // a job that has finished takes no further checkpoint
		}
		return nil
	}
	s.uncommitted--
	s.hasEnded = batch.Value.Last && s.uncommitted == 0
	if len(s.restored) > 0 {
		clear(s.restored)
		s.sweepEarlier()
	}
	return nil
}

func (s *partStore) publish(from stage, batch partBatch) error {
	if len(batch.Rolled) == 0 {
		return nil
	}
	// A restored stage was checked at the start, so what has left it is published.
	check := ignoreMissing
	if from == s.own {
		check = explainLoss
	}
	if s.start.Checkpointing {
		if err := ignoreMissing(s.disk.rename(from.mark(batch.Before), from.mark(batch.after()))); err != nil {
			return err
		}
		if err := check(s.disk.syncFolder(from.folder())); err != nil {
			return err
		}
	}
	folders, parents := map[string]bool{}, map[string]bool{}
	for _, p := range batch.Rolled {
		folders[path.Dir(p.Path)] = true
		for folder := range foldersDownTo(path.Dir(p.Path)) {
			parents[path.Dir(folder)] = true
		}
	}
	// The folders were made with their first rows, and must not be less durable than their files.
	if err := s.syncFolders(parents); err != nil {
		return err
	}
	for _, p := range batch.Rolled {
		if isMissing, err := s.move(from, p); err != nil {
			return fmt.Errorf("publishing %s: %w", p.Path, err)
		} else if isMissing && from == s.own {
			return explainLoss(fmt.Errorf("%s: %w", from.entry(p.Staged), fs.ErrNotExist))
		}
		if number, ok := strings.CutSuffix(p.Staged, encodedSuffix); ok {
			if err := ignoreMissing(s.disk.remove(from.entry(number + rowsSuffix))); err != nil {
				return err
			}
		}
	}
	if err := s.syncFolders(folders); err != nil {
		return err
	}
	return check(s.disk.syncFolder(from.folder()))
}

// move renames a file into its folder. It makes the folder again only for a file that is still staged.
func (s *partStore) move(from stage, p stagedPart) (isMissing bool, _ error) {
	err := despiteTidying(func() error {
		renameErr := s.disk.rename(from.entry(p.Staged), p.Path)
		if renameErr == nil {
			return nil
		}
		if _, err := s.disk.stat(from.entry(p.Staged)); err != nil {
			isMissing = errors.Is(err, fs.ErrNotExist)
			return ignoreMissing(err)
		}
		if err := makeFolderPath(s.disk, path.Dir(p.Path)); err != nil {
			return err
		}
		for folder := range foldersDownTo(path.Dir(p.Path)) {
			if err := s.disk.syncFolder(path.Dir(folder)); err != nil {
				return err
			}
		}
		return renameErr
	})
	return isMissing, err
}

// syncFolders leaves out those that their user has taken away, or replaced with something else.
func (s *partStore) syncFolders(folders map[string]bool) error {
	return syncEach(slices.Sorted(maps.Keys(folders)), func(folder string) error {
		err := ignoreMissing(s.disk.syncFolder(folder))
		if err != nil {
			for folder := range foldersDownTo(folder) {
				if info, err := s.disk.stat(folder); err == nil && !info.IsDir() {
					return nil
				}
			}
		}
		return err
	})
}
