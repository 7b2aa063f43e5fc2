package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"slices"
	"time"
)

// A SavepointRequest asks for a start from a savepoint. The zero value asks for none.
type SavepointRequest struct {
	Dir string
	// Discard allows it to replace the job's own checkpoints.
	Discard bool
}

// A Start is where a run begins. Choosing one changes nothing, and so does giving it up before [Start.Establish].
type Start struct {
	// Checkpoint is nil for empty state.
	Checkpoint *Checkpoint
	// ID is the one that Checkpoint has in the job's store, or is to have there. NextID is for the run's first.
	ID, NextID uint64
	Lineage    string
	Epoch      uint64
	// Savepoint is the one that the lineage starts from, if any.
	Savepoint Savepoint

	store Store
	// fromOutside says that Checkpoint is in the savepoint's folder, and discarded has the job's own then.
	fromOutside bool
	discarded   []uint64
	copied      map[string]string // the names that its shared files have got in the store
}

// A StartRequest is what a run brings to its start.
type StartRequest struct {
	Savepoint SavepointRequest
	// Lineage is an unused one, and Epoch the least that will do.
	Lineage string
	Epoch   uint64
	// Verifies has all shared files read first, so that a checkpoint can be passed over for their damage.
	Verifies bool
}

// ChooseStart finds a run's start. The store is nil without checkpoints.
func ChooseStart(ctx context.Context, store Store, request StartRequest, log *slog.Logger) (*Start, error) {
	s := &Start{Lineage: request.Lineage, Epoch: request.Epoch, store: store}
	own, err := surveyFor(ctx, store, request.Savepoint)
	if err == nil {
		s.fromOutside, err = request.Savepoint.applies(ctx, own, log)
	}
	switch {
	case err != nil:
	case s.fromOutside:
		err = s.fromSavepoint(ctx, request.Savepoint.Dir, own)
	case store != nil:
		err = s.fromStore(ctx, request.Verifies, log)
	}
	return s, err
}

func (s *Start) fromStore(ctx context.Context, verifies bool, log *slog.Logger) (err error) {
	s.Checkpoint, s.NextID, err = LatestUsable(ctx, s.store, log, func(c *Checkpoint, _ uint64) error {
		if !verifies {
			return nil
		}
		return c.Verify(ctx)
	})
	if err != nil {
		return err
	}
	if c := s.Checkpoint; c != nil {
		s.Resume(c)
		return nil
	}
	p, err := s.store.Progress(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the checkpoints in %s: %w", s.store, err)
	}
	// If something was committed, the checkpoints have been removed for a fresh start.
	if p.Lineage != "" && p.Committed == 0 {
		s.Lineage, s.Epoch = p.Lineage, max(s.Epoch, p.Epoch+1)
	}
	return nil
}

// Resume makes s go on from a checkpoint of the job's own.
func (s *Start) Resume(c *Checkpoint) {
	s.Checkpoint, s.ID, s.Lineage, s.Epoch, s.Savepoint = c, c.ID, c.lineage(), max(s.Epoch, c.Epoch+1), c.Savepoint
}

func (s *Start) fromSavepoint(ctx context.Context, dir string, own history) error {
	folder, m, err := readSavepoint(ctx, dir)
	if err == nil {
		s.Checkpoint, err = Load(ctx, folder, m)
	}
	if err != nil {
		return fmt.Errorf("cannot start from the savepoint %s: %w", dir, err)
	}
	// State may hold the ids that its hooks were given, so none is lower than the savepoint's.
	s.ID, s.discarded = max(m.ID, newest(own.ids)+1), own.ids
	s.NextID, s.Epoch = s.ID+1, max(s.Epoch, m.Epoch+1, own.latest.Epoch+1)
	s.Savepoint = Savepoint{ID: m.Savepoint.ID, Dir: dir}
	return nil
}

// String names the checkpoint, for messages.
func (s *Start) String() string {
	if s.fromOutside {
		return "the savepoint " + s.Savepoint.Dir
	}
	return fmt.Sprintf("checkpoint %d in %s", s.ID, s.store)
}

// Establish is for one worker, once nothing can refuse the start any more and before any task runs.
// It makes the lineage durable. A savepoint becomes the job's latest checkpoint in one commit, before
// which the old ones count and after which they do not; Checkpoint then has the manifest of that copy.
func (s *Start) Establish(ctx context.Context, commitHooks bool, log *slog.Logger) error {
	if err := s.removeLostFiles(ctx); err != nil && ctx.Err() == nil {
		log.Warn("the files of unfinished checkpoints could not be removed", "error", err)
	}
	switch {
	case s.fromOutside:
		if err := s.adopt(ctx, log); err != nil {
			return fmt.Errorf("cannot start from %s: %w", s, err)
		}
		log.Warn("starting from a savepoint; going back repeats any output that was written since it was taken",
			"savepoint", s.Savepoint.Dir, "id", s.Savepoint.ID, "discarded_checkpoints", len(s.discarded))
	case s.store != nil && s.Checkpoint == nil && commitHooks:
		if err := s.store.PutProgress(ctx, Progress{Lineage: s.Lineage, Epoch: s.Epoch}); err != nil {
			return fmt.Errorf("storing the job's lineage in %s: %w", s.store, err)
		}
	}
	return nil
}

// removeLostFiles keeps a job that dies again and again before its first checkpoint from filling the store.
func (s *Start) removeLostFiles(ctx context.Context) error {
	if s.store == nil {
		return nil
	}
	keep, err := FilesInUse(ctx, s.store)
	if err != nil {
		return err
	}
	return s.store.PruneFiles(ctx, math.MaxUint64, keep)
}

func (s *Start) adopt(ctx context.Context, log *slog.Logger) error {
	if s.store == nil {
		return nil
	}
	s.copied = map[string]string{}
	m, err := s.Checkpoint.copyTo(ctx, s.store, s.ID, s.copied)
	if err != nil {
		return err
	}
	m.Time, m.Lineage, m.Epoch, m.Savepoint = time.Now().UTC(), s.Lineage, s.Epoch, s.Savepoint
	if err := Commit(ctx, s.store, m); err != nil {
		return err
	}
	s.Checkpoint.Manifest = m
	if err := Prune(ctx, s.store, m.ID, 0); err != nil && ctx.Err() == nil {
		log.Warn("old checkpoints could not be removed", "error", err)
	}
	return nil
}

// InStore returns some of the checkpoint's shared files as the job's store has them after [Start.Establish].
func (s *Start) InStore(files []File) []File {
	files = slices.Clone(files)
	for i, f := range files {
		files[i].Name = cmp.Or(s.copied[f.Name], f.Name)
	}
	return files
}

// A history is what a job's own checkpoints say of where they come from.
type history struct {
	store  Store
	ids    []uint64
	latest Manifest // of those that can be read
	isLost bool     // there were some, and not even their ids are left
}

func surveyFor(ctx context.Context, s Store, request SavepointRequest) (h history, err error) {
	if h.store = s; s == nil || request.Dir == "" {
		return h, nil
	}
	h.ids, err = s.Complete(ctx)
	if h.isLost = errors.Is(err, ErrDamaged); err != nil && !h.isLost {
		return h, fmt.Errorf("cannot read the checkpoints in %s: %w", s, err)
	}
	for _, id := range slices.Backward(h.ids) {
		if h.latest, err = LoadManifest(ctx, s, id); err == nil {
			break
		} else if !errors.Is(err, ErrDamaged) {
			return h, fmt.Errorf("cannot read checkpoint %d in %s: %w", id, s, err)
		}
	}
	return h, nil
}

// Applies reports whether a start on a store would be from the savepoint, and fails if that is not allowed.
func (r SavepointRequest) Applies(ctx context.Context, s Store) (bool, error) {
	own, err := surveyFor(ctx, s, r)
	if err != nil {
		return false, err
	}
	return r.applies(ctx, own, slog.New(slog.DiscardHandler))
}

func (r SavepointRequest) applies(ctx context.Context, own history, log *slog.Logger) (bool, error) {
	if r.Dir == "" {
		return false, nil
	}
	_, m, err := readSavepoint(ctx, r.Dir)
	switch from := own.latest.Savepoint; {
	case errors.Is(err, fs.ErrNotExist) && from.Dir == r.Dir:
		log.Warn("the savepoint is not there, but the job has started from one of that name; it goes on from its own checkpoints", "savepoint", r.Dir)
		return false, nil
	case err != nil:
		return false, fmt.Errorf("cannot start from the savepoint %s: %w", r.Dir, err)
	case from.ID == m.Savepoint.ID:
		log.Info("the job has started from this savepoint before, so it goes on from its own checkpoints", "savepoint", r.Dir)
		return false, nil
	case (own.ids != nil || own.isLost) && !r.Discard:
		return false, fmt.Errorf("cannot start from the savepoint %s: %s has checkpoints that do not come from it. "+
			"To replace them, add -discard-checkpoints; to go on from them, leave out -from-savepoint", r.Dir, own.store)
	}
	return true, nil
}

// newest returns the last of some ascending ids, or 0.
func newest(ids []uint64) uint64 {
	if len(ids) == 0 {
		return 0
	}
	return ids[len(ids)-1]
}
