package file

import "slices"

// Leftovers do no harm but to take room, so a failure to remove them is only a warning.
func (s *partStore) warnOfLeftovers(err error) {
	if err != nil {
		s.log.Warn("staged files that are no longer needed could not be removed", "error", err)
	}
}

func (s *partStore) discard(unneeded stage) { s.warnOfLeftovers(unneeded.remove(s.disk)) }

// sweepEarlier removes the stages of this job's earlier runs, but for the restored ones.
// If the clock was set back, a run that completed no checkpoint may have had this epoch too.
func (s *partStore) sweepEarlier() {
	stages, err := listStages(s.disk)
	s.warnOfLeftovers(err)
	for _, other := range stages {
		_, isRestored := s.restored[other]
		isInUse := other == s.own && s.mark != nil
		if s.answersFor(other) && other.epoch <= s.own.epoch && !isRestored && !isInUse {
			s.discard(other)
		}
	}
}

// sweepOtherJobs is for the stages of other lineages: those of runs without checkpoints, of
// starts that crashed before their first, and of jobs that share the root. It removes one
// only if its owner is dead and no checkpoint can list it.
func (s *partStore) sweepOtherJobs() {
	stages, err := listStages(s.disk)
	s.warnOfLeftovers(err)
	for _, other := range stages {
		if other.lineage != s.own.lineage && other.epoch != s.own.epoch && !s.isOfSavepoint(other) {
			s.sweepIfAbandoned(other, false)
		}
	}
}

// sweepIfAbandoned keeps a stage that a checkpoint may list, unless the job has gone back from there.
func (s *partStore) sweepIfAbandoned(other stage, isReplaced bool) {
	names, _ := s.disk.list(other.folder()) // it may be gone, or another user's
	i := slices.IndexFunc(names, isMark)
	if i < 0 {
		_ = s.disk.remove(other.folder()) // it stays unless it is empty
		return
	}
	mark, err := other.lock(s.disk, names[i], 0)
	if err != nil {
		return
	}
	if names[i] == unsavedMark || isReplaced {
		s.discard(other)
	} else {
		s.log.Warn("another job has crashed and left staged files; start it again, or remove the folder if that job has no checkpoint, as when it was this one and crashed during its first", "folder", other.folder())
	}
	s.warnOfLeftovers(mark.Close())
}
