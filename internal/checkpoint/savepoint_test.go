package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// largeJob has shared files, and changes to them in its parts.
func largeJob(t *testing.T, s Store) *job {
	t.Helper()
	j := mustStart(t, s, 2, 1000, 400)
	j.set(7)
	j.delete(8)
	must(t, j.checkpoint(t.Context()))
	return j
}

func (j *job) rewrite(t *testing.T) {
	t.Helper()
	for key := range j.now {
		j.set(key)
	}
	must(t, j.checkpoint(t.Context()))
}

func mustTake(t *testing.T, from Store) (dir string, taken Taken) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "savepoint")
	taken, err := takeSavepoint(t.Context(), from, dir, unsynced{})
	must(t, err)
	return dir, taken
}

// wantSavepoint also wants no file that the savepoint has no use for.
func wantSavepoint(t *testing.T, dir string, want versions) {
	t.Helper()
	s, err := ChooseStart(t.Context(), nil, StartRequest{Savepoint: SavepointRequest{Dir: dir}, Lineage: "L", Epoch: 1}, discardLog)
	must(t, err)
	got, err := readVersions(t.Context(), s.Checkpoint)
	if must(t, err); !maps.Equal(got, want) {
		t.Fatalf("the savepoint has %d keys, which are not the %d that were saved", len(got), len(want))
	}
	// A manifest, a part, the pointer and the mark.
	if files, shared := readTree(t, dir), namesIn(s.Checkpoint.Manifest); len(shared) == 0 || len(files) != 4+len(shared) {
		t.Fatalf("the savepoint lists %v, and holds %v", shared, slices.Sorted(maps.Keys(files)))
	}
}

func TestASavepointTakesTheNewestCommittedCheckpoint(t *testing.T) {
	hooks, release := Manifest{Lineage: "A", CommitHooks: true}, Manifest{CommitHooks: true}
	adopted := Manifest{Lineage: "B", CommitHooks: true, Savepoint: Savepoint{ID: "S"}, IsSavepoint: true}
	for name, c := range map[string]struct {
		manifests   []Manifest
		progress    Progress
		want, newer uint64
	}{
		"no hooks":               {manifests: []Manifest{{Lineage: "A"}, {Lineage: "A"}}, want: 2},
		"stopped":                {[]Manifest{hooks, hooks}, Progress{Lineage: "A", Committed: 2}, 2, 0},
		"killed during a commit": {[]Manifest{hooks, hooks}, Progress{Lineage: "A", Committed: 1}, 1, 2},
		"never committed":        {manifests: []Manifest{hooks, hooks}, progress: Progress{Lineage: "A"}},
		"of another lineage":     {manifests: []Manifest{hooks}, progress: Progress{Lineage: "B", Committed: 9}},
		"the first release":      {manifests: []Manifest{release, release}, want: 2},
		"just from a savepoint":  {manifests: []Manifest{hooks, adopted}, want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, t.TempDir())
			for i, m := range c.manifests {
				m.ID = uint64(i + 1)
				must(t, save(t.Context(), f, m))
			}
			must(t, f.PutProgress(t.Context(), c.progress))
			before := readTree(t, f.dir)
			taken, err := takeSavepoint(t.Context(), f, filepath.Join(t.TempDir(), "out"), unsynced{})
			if c.want == 0 {
				wantError(t, err, "no checkpoint whose commits are known to be done", "start and stop")
			} else if must(t, err); taken.ID != c.want || taken.Newer != c.newer || taken.Savepoint.ID == "S" {
				t.Errorf("took %d before %d as %q, want %d before %d under a new id", taken.ID, taken.Newer, taken.Savepoint.ID, c.want, c.newer)
			}
			if !maps.Equal(before, readTree(t, f.dir)) {
				t.Error("the job's folder has changed")
			}
		})
	}
}

func TestTheOutputShowsTheCommitsOfTheFirstRelease(t *testing.T) {
	const rows = "n\n0\n1\n"
	state := fmt.Appendf(nil, `{"files":[{"part":0},{"part":1,"size":6,"crc32c":%d,"staged":[{"start":4,"end":6}]}]}`,
		crc32.Checksum([]byte(rows), crc32.MakeTable(crc32.Castagnoli)))
	for name, c := range map[string]struct {
		output         string
		repeated, want uint64
	}{
		"published":           {output: rows, want: 2},
		"only staged":         {output: rows[:4], want: 1},
		"a namesake":          {output: "n\n2\n3\n", want: 1},
		"its commit repeated": {repeated: 2, want: 2},
	} {
		t.Run(name, func(t *testing.T) {
			dir, ctx := t.TempDir(), t.Context()
			f := open(t, filepath.Join(dir, "var", "state"))
			must(t, save(ctx, f, Manifest{ID: 1, CommitHooks: true}))
			part, err := WritePart(ctx, f, 2, 0, []Section{{Kind: Connector, Component: "c", State: "a sink for out.csv", Data: state}})
			must(t, err)
			m := Manifest{ID: 2, CommitHooks: true, Schema: smallSchema, Parts: []Part{part}}
			must(t, Commit(ctx, f, m))
			must(t, f.PutProgress(ctx, Progress{Lineage: m.lineage(), Committed: c.repeated}))
			must(t, os.WriteFile(filepath.Join(dir, "out-1.csv"), []byte(c.output), 0o600))
			if _, taken := mustTake(t, f); taken.ID != c.want {
				t.Errorf("took checkpoint %d, want %d", taken.ID, c.want)
			}
		})
	}
}

// A busyStore lets a job go on before each read of a shared file.
type busyStore struct {
	Store
	reads map[string]int
	goOn  func()
}

func (s busyStore) File(ctx context.Context, id uint64, name string, buffer []byte) ([]byte, error) {
	s.goOn()
	data, err := s.Store.File(ctx, id, name, buffer)
	if err == nil {
		s.reads[name]++
	}
	return data, err
}

func TestASavepointKeepsWhatItHasWhenItIsOvertaken(t *testing.T) {
	f := open(t, t.TempDir())
	j := largeJob(t, f)
	// Just before the second task's file is read, it is replaced and pruned.
	reads := 0
	from := busyStore{f, map[string]int{}, func() {
		if reads++; reads != 2 {
			return
		}
		for range 2 {
			for key := range j.now {
				if ownerOf(key, 2) == 1 {
					j.set(key)
				}
			}
			must(t, j.checkpoint(t.Context()))
		}
	}}
	dir, taken := mustTake(t, from)
	if taken.ID != j.complete || slices.Max(slices.Collect(maps.Values(from.reads))) != 1 {
		t.Errorf("took checkpoint %d with the reads %v, want %d and no file twice", taken.ID, from.reads, j.complete)
	}
	wantSavepoint(t, dir, j.now)
}

func TestASavepointDropsWhatANewerCheckpointLacks(t *testing.T) {
	f := open(t, t.TempDir())
	j, reads := largeJob(t, f), 0
	dir, _ := mustTake(t, busyStore{f, map[string]int{}, func() {
		if reads++; reads == 2 {
			j.rewrite(t)
			j.rewrite(t)
		}
	}})
	wantSavepoint(t, dir, j.now)
}

// A holdingStore keeps its job still, in place of keeping the files.
type holdingStore struct {
	busyStore
	isHeld *bool
}

func (s holdingStore) Hold(context.Context, uint64) func() {
	*s.isHeld = true
	return func() { *s.isHeld = false }
}

func TestASavepointThatIsOvertakenAsksForAHold(t *testing.T) {
	f := open(t, t.TempDir())
	j, isHeld, overtakes := largeJob(t, f), false, 0
	dir, _ := mustTake(t, holdingStore{busyStore{f, map[string]int{}, func() {
		if !isHeld {
			overtakes++
			j.rewrite(t)
			j.rewrite(t)
		}
	}}, &isHeld})
	if wantSavepoint(t, dir, j.now); overtakes != 1 || isHeld {
		t.Errorf("it was overtaken %d times, and the hold stays: %t", overtakes, isHeld)
	}
}

func TestASavepointOfAFolderOutlastsAnyPruning(t *testing.T) {
	f := open(t, t.TempDir())
	j := largeJob(t, f)
	want, dir := maps.Clone(j.now), filepath.Join(t.TempDir(), "out")
	_, err := takeSavepoint(t.Context(), f, dir, newFaultyFiles(func(op, path string) error {
		if op == "create" && sharedName.MatchString(filepath.Base(path)) {
			j.rewrite(t)
			j.rewrite(t)
		}
		return nil
	}))
	must(t, err)
	wantSavepoint(t, dir, want)
}

func TestASavepointIsRefusedForDamageOrAnExistingName(t *testing.T) {
	f := open(t, t.TempDir())
	largeJob(t, f)
	parent := t.TempDir()
	_, err := TakeSavepoint(t.Context(), f, parent)
	wantError(t, err, "exists already")

	// Another one gets there first.
	out := filepath.Join(parent, "out")
	_, err = takeSavepoint(t.Context(), f, out, newFaultyFiles(func(string, string) error { return os.MkdirAll(out, 0o777) }))
	wantError(t, err, "cannot make "+out)
	must(t, os.Remove(out))

	shared, err := filepath.Glob(f.sharedPath("*"))
	must(t, err)
	must(t, os.Remove(shared[1]))
	_, err = TakeSavepoint(t.Context(), f, out)
	wantError(t, err, filepath.Base(shared[1]), "is missing")
	if left, _ := os.ReadDir(parent); len(left) > 0 {
		t.Errorf("the refusals have left %v", left)
	}
}

// atEachStep runs try with a disk that fails at one step after another, until there are no more.
func atEachStep(t *testing.T, atLeast int, try func(t *testing.T, files *faultyFiles) error) {
	t.Helper()
	for name, failure := range map[string]error{"crash": errors.New("killed"), "full disk": syscall.ENOSPC} {
		t.Run(name, func(t *testing.T) {
			for step := 1; ; step++ {
				steps := 0
				err := try(t, newFaultyFiles(func(string, string) error {
					if steps++; steps == step || steps > step && name == "crash" {
						return failure
					}
					return nil
				}))
				if err != nil && !errors.Is(err, failure) || steps < step && step < atLeast {
					t.Fatalf("step %d of %d: %v", step, steps, err)
				}
				if steps < step {
					return
				}
			}
		})
	}
}

func TestFailureAtEachStepOfTakingASavepoint(t *testing.T) {
	f := open(t, t.TempDir())
	j := largeJob(t, f)
	atEachStep(t, 35, func(t *testing.T, files *faultyFiles) error {
		out, fault := filepath.Join(t.TempDir(), "out"), files.fault
		files.fault = func(op, path string) error {
			if op == "rename" && path == out && len(files.dirtyFiles)+len(files.dirtyNames) > 0 {
				t.Errorf("once the savepoint appears, a power cut could lose %v and %v", files.dirtyFiles, files.dirtyNames)
			}
			return fault(op, path)
		}
		_, err := takeSavepoint(t.Context(), f, out, files)
		if _, absence := os.Stat(out); err == nil || absence == nil {
			wantSavepoint(t, out, j.now)
		}
		return err
	})
}
