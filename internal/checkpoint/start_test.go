package checkpoint

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// establish starts a run with commit hooks, which offers a lineage.
func establish(t *testing.T, s Store, request SavepointRequest, lineage string) (*Start, error) {
	start, err := ChooseStart(t.Context(), s, StartRequest{Savepoint: request, Lineage: lineage, Epoch: 1}, discardLog)
	if err == nil {
		err = start.Establish(t.Context(), true, discardLog)
	}
	return start, err
}

func wantLineage(t *testing.T, s Store, request SavepointRequest, offered, want string, id uint64) *Start {
	t.Helper()
	start, err := establish(t, s, request, offered)
	if must(t, err); start.Lineage != want || start.ID != id {
		t.Fatalf("started from %d of lineage %s, want %d of %s", start.ID, start.Lineage, id, want)
	}
	return start
}

func TestALineageOutlastsRestartsBeforeTheFirstCheckpoint(t *testing.T) {
	f := open(t, t.TempDir())
	first := wantLineage(t, f, SavepointRequest{}, "A", "A", 0)
	if again := wantLineage(t, f, SavepointRequest{}, "B", "A", 0); again.Epoch <= first.Epoch {
		t.Errorf("epoch %d follows %d", again.Epoch, first.Epoch)
	}
	// As if the checkpoints were removed by hand.
	must(t, f.PutProgress(t.Context(), Progress{Lineage: "A", Committed: 3}))
	wantLineage(t, f, SavepointRequest{}, "C", "C", 0)
	must(t, os.Truncate(filepath.Join(f.dir, progressName), 30))
	wantLineage(t, f, SavepointRequest{}, "D", "D", 0)
}

func TestAStartRemovesTheFilesThatCrashesHaveLeft(t *testing.T) {
	f := open(t, t.TempDir())
	put := func(id uint64) string {
		name, err := f.PutFile(t.Context(), id, nil)
		must(t, err)
		return name
	}
	var listed []string
	for id := range uint64(3) {
		if id > 0 {
			listed = append(listed, put(id))
			file := File{Part: Part{Name: listed[id-1]}, Range: AllHashes}
			must(t, save(t.Context(), f, Manifest{ID: id, Lineage: "A", Files: []StateFiles{{"c", "k", 0, []File{file}}}}))
		}
		put(id + 1)
		put(id + 5) // after some that were abandoned
		wantLineage(t, f, SavepointRequest{}, "A", "A", id)
		if left := slices.Sorted(maps.Keys(readTree(t, f.sharedPath("")))); !slices.Equal(left, listed) {
			t.Errorf("a start from checkpoint %d leaves %v, want %v", id, left, listed)
		}
	}
}

func TestASavepointActsOnce(t *testing.T) {
	f := folderWith(t, 3, false)
	dir, _ := mustTake(t, f)
	other, _ := mustTake(t, f)
	untouched := readTree(t, dir)
	must(t, save(t.Context(), f, Manifest{ID: 9, Epoch: 50}))

	_, err := establish(t, f, SavepointRequest{Dir: dir}, "A")
	wantError(t, err, "-discard-checkpoints", f.dir)
	first := wantLineage(t, f, SavepointRequest{dir, true}, "B", "B", 10)
	if ids, _ := f.Complete(t.Context()); !slices.Equal(ids, []uint64{10}) || first.Epoch <= 50 {
		t.Fatalf("the folder has %v in epoch %d", ids, first.Epoch)
	}
	if again := wantLineage(t, f, SavepointRequest{dir, true}, "C", "B", 10); !again.Checkpoint.IsSavepoint || again.Epoch <= first.Epoch {
		t.Errorf("the restart has %+v", again)
	}
	must(t, save(t.Context(), f, Manifest{ID: 11, Lineage: "B", Savepoint: first.Savepoint}))
	for _, request := range []SavepointRequest{{}, {Dir: dir}, {dir, true}} {
		wantLineage(t, f, request, "D", "B", 11)
	}
	// An empty folder needs no leave, and its ids go on from the savepoint's.
	wantLineage(t, open(t, t.TempDir()), SavepointRequest{Dir: dir}, "E", "E", 3)
	_, err = OpenFolder(dir)
	wantError(t, err, "it is a savepoint")
	if _, err := os.Stat(filepath.Join(dir, lockName)); err == nil || !maps.Equal(untouched, readTree(t, dir)) {
		t.Error("the savepoint has changed")
	}

	must(t, os.RemoveAll(dir))
	wantLineage(t, f, SavepointRequest{dir, true}, "F", "B", 11)
	_, err = establish(t, f, SavepointRequest{dir + "-mistyped", true}, "G")
	wantError(t, err, "-mistyped")
	wantLineage(t, f, SavepointRequest{other, true}, "H", "H", 12)
}

func TestASavepointReplacesDamagedCheckpoints(t *testing.T) {
	f := folderWith(t, 2, false)
	dir, _ := mustTake(t, f)
	must(t, os.Truncate(f.path(1, manifestName), 5))
	must(t, os.RemoveAll(f.path(2, "")))
	_, err := establish(t, f, SavepointRequest{Dir: dir}, "A")
	wantError(t, err, "-discard-checkpoints")
	wantLineage(t, f, SavepointRequest{dir, true}, "A", "A", 3)
}

func TestNoStartFallsBackToADiscardedCheckpoint(t *testing.T) {
	f := folderWith(t, 1, false)
	must(t, save(t.Context(), f, Manifest{ID: 2, Savepoint: Savepoint{ID: "S"}, Parts: []Part{{Name: "lost"}}}))
	_, err := latest(t, f)
	wantDamage(t, err)
}

func TestADamagedSavepointDiscardsNothing(t *testing.T) {
	f := open(t, t.TempDir())
	j := largeJob(t, f)
	dir, _ := mustTake(t, f)
	_, err := establish(t, f, SavepointRequest{f.dir, true}, "A")
	wantError(t, err, "not a savepoint")
	for name, contents := range readTree(t, dir) {
		if name == pointerName { // which a complete checkpoint does without
			continue
		}
		must(t, os.Remove(filepath.Join(dir, name)))
		_, err := establish(t, f, SavepointRequest{dir, true}, "A")
		wantError(t, err, dir, filepath.Base(name))
		if restarted := mustStart(t, f, 2, 1000, 0); restarted.complete != j.complete || !maps.Equal(restarted.now, j.now) {
			t.Fatalf("without %s, the job is at checkpoint %d", name, restarted.complete)
		}
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666))
	}
}

func TestFailureAtEachStepOfStartingFromASavepoint(t *testing.T) {
	original := open(t, t.TempDir())
	j := largeJob(t, original)
	dir, _ := mustTake(t, original)
	saved, request := maps.Clone(j.now), SavepointRequest{dir, true}
	j.rewrite(t)
	atEachStep(t, 35, func(t *testing.T, files *faultyFiles) error {
		own := t.TempDir()
		must(t, os.CopyFS(own, os.DirFS(original.dir)))
		f := open(t, own)
		f.files = files
		_, failure := establish(t, f, request, "first")
		must(t, f.Close())

		f = open(t, own)
		want, lineage := j.now, "second"
		found := mustStart(t, f, 2, 1000, 0)
		if failure == nil || found.complete != j.complete {
			want, lineage = saved, "first"
		}
		if !maps.Equal(found.now, want) {
			t.Fatalf("after %v, checkpoint %d has neither state", failure, found.complete)
		}
		wantLineage(t, f, request, "second", lineage, j.complete+1)
		if !maps.Equal(mustStart(t, f, 2, 1000, 0).now, saved) {
			t.Fatalf("after %v, a restart does not have the savepoint's state", failure)
		}
		return failure
	})
}
