package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// faultyFiles asks its fault function before each change to the disk, and keeps
// track of what a power cut could still lose.
type faultyFiles struct {
	osFiles
	fault func(op, path string) error
	// Files whose contents, and names whose directories, are not synced.
	dirtyFiles, dirtyNames map[string]bool
}

func newFaultyFiles(fault func(op, path string) error) *faultyFiles {
	return &faultyFiles{fault: fault, dirtyFiles: map[string]bool{}, dirtyNames: map[string]bool{}}
}

func (f *faultyFiles) do(op, path string, act func() error) error {
	if err := f.fault(op, path); err != nil {
		return err
	}
	return act()
}

func (f *faultyFiles) Mkdir(path string) error {
	f.dirtyNames[path] = true
	return f.do("mkdir", path, func() error { return f.osFiles.Mkdir(path) })
}

func (f *faultyFiles) Remove(path string) error {
	return f.do("remove", path, func() error { return os.Remove(path) })
}

func (f *faultyFiles) Rename(from, to string) error {
	delete(f.dirtyNames, from)
	err := f.do("rename", to, func() error { return os.Rename(from, to) })
	f.dirtyNames[to] = true
	return err
}

func (f *faultyFiles) SyncDir(dir string) error {
	maps.DeleteFunc(f.dirtyNames, func(path string, _ bool) bool { return filepath.Dir(path) == dir })
	return f.fault("sync", dir)
}

func (f *faultyFiles) Create(path string) (writableFile, error) {
	if err := f.fault("create", path); err != nil {
		return nil, err
	}
	f.dirtyNames[path] = true
	file, err := f.osFiles.Create(path)
	return faultyFile{file, f, path}, err
}

type faultyFile struct {
	writableFile
	files *faultyFiles
	path  string
}

// Write gets halfway before it fails.
func (f faultyFile) Write(p []byte) (int, error) {
	f.files.dirtyFiles[f.path] = true
	if err := f.files.fault("write", f.path); err != nil {
		n, _ := f.writableFile.Write(p[:len(p)/2])
		return n, err
	}
	return f.writableFile.Write(p)
}

func (f faultyFile) Sync() error {
	delete(f.files.dirtyFiles, f.path)
	return f.files.fault("sync", f.path)
}

func (f faultyFile) Close() error {
	return errors.Join(f.writableFile.Close(), f.files.fault("close", f.path))
}

func TestEverythingIsSyncedBeforeItCounts(t *testing.T) {
	var files *faultyFiles
	wantSynced := func(when string) {
		if len(files.dirtyFiles)+len(files.dirtyNames) > 0 {
			t.Errorf("%s, a power cut could lose %v and %v", when, files.dirtyFiles, files.dirtyNames)
		}
	}
	renames := 0
	files = newFaultyFiles(func(op, path string) error {
		if op == "rename" {
			renames++
			wantSynced("before " + path + " appears")
		}
		return nil
	})
	f, err := openFolder(filepath.Join(t.TempDir(), "a", "b"), files)
	must(t, err)
	must(t, save(t.Context(), f, Manifest{ID: 1}))
	wantSynced("after the commit")
	must(t, f.Close())
	if renames != 2 {
		t.Errorf("%d renames, want the manifest's and the pointer's", renames)
	}
}

func TestFailureAtEachStep(t *testing.T) {
	for _, failure := range []struct {
		name  string
		err   error
		fatal bool // no later step happens
	}{
		{"crash", errors.New("killed"), true},
		{"full disk", syscall.ENOSPC, false},
	} {
		for _, before := range []uint64{0, 2} {
			t.Run(fmt.Sprintf("%s after %d checkpoints", failure.name, before), func(t *testing.T) {
				step := 1
				for failAtStep(t, before, step, failure.err, failure.fatal) {
					step++
				}
				if step < 25 {
					t.Errorf("only %d steps were tried", step-1)
				}
			})
		}
	}
}

// failAtStep fails one step of writing a checkpoint and pruning, and starts
// again. It returns false if there are fewer steps.
func failAtStep(t *testing.T, before uint64, step int, failure error, fatal bool) bool {
	t.Helper()
	f, ctx := folderWith(t, before, true), t.Context()
	steps, complete := 0, before
	f.files = newFaultyFiles(func(op, path string) error {
		if steps++; steps == step || steps > step && fatal {
			return failure
		}
		if op == "rename" && filepath.Base(path) == manifestName {
			complete++
		}
		return nil
	})
	err := save(ctx, f, Manifest{ID: before + 1, CommitHooks: true})
	if err == nil {
		err = f.Prune(ctx, before+1, before)
	}
	if steps < step {
		must(t, err)
		return false
	}
	if !errors.Is(err, failure) {
		t.Fatalf("step %d: got error %v, want %v", step, err, failure)
	}
	must(t, f.Close())

	f = open(t, f.dir)
	wantStart(t, f, start{id: complete, nextID: complete + 1})
	for id := complete + 1; id <= complete+3; id++ {
		must(t, save(ctx, f, Manifest{ID: id}))
		must(t, f.Prune(ctx, id, id-1))
		wantStart(t, f, start{id: id, nextID: id + 1})
	}
	// Two checkpoints of three files each, and the pointer.
	if left := slices.Sorted(maps.Keys(readTree(t, f.dir))); len(left) != 7 {
		t.Fatalf("step %d: the folder holds %v", step, left)
	}
	return true
}
