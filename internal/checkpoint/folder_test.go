package checkpoint

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestNewFolder(t *testing.T) {
	f, err := OpenFolder(filepath.Join(t.TempDir(), "a", "b"))
	must(t, err)
	wantStart(t, f, start{nextID: 1})
	must(t, save(t.Context(), f, Manifest{ID: 1}))
	wantError(t, save(t.Context(), f, Manifest{ID: 1}), "complete already")
	wantStart(t, f, start{id: 1, nextID: 2})
	must(t, f.Close())
	wantError(t, save(t.Context(), f, Manifest{ID: 2}), "not open for writing")

	_, err = OpenFolder(filepath.Join(f.dir, pointerName))
	wantError(t, err, "is not a folder")
	_, err = OpenFolder("")
	wantError(t, err, "no name")
}

func TestLockWithinAProcess(t *testing.T) {
	f := folderWith(t, 1, false)
	_, err := OpenFolder(f.dir)
	wantError(t, err, f.dir, "another process or run")

	reader, err := ReadFolder(f.dir)
	must(t, err)
	wantStart(t, reader, start{id: 1, nextID: 2})
	wantError(t, reader.Prune(t.Context(), 9, 9), "not open for writing")

	must(t, f.Close())
	open(t, f.dir)
}

func TestLockDiesWithItsProcess(t *testing.T) {
	const variable = "CHECKPOINT_TEST_LOCK"
	if dir := os.Getenv(variable); dir != "" {
		open(t, dir)
		fmt.Println("locked")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(child.Environ(), variable+"="+dir)
	_, err := child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "locked\n" {
		t.Fatalf("the child said %q: %v", line, err)
	}
	_, err = OpenFolder(dir)
	wantError(t, err, "another process")
	must(t, child.Process.Kill())
	_ = child.Wait() // it was killed
	open(t, dir)
}

func TestPruneRemovesOnlyItsOwn(t *testing.T) {
	f, ctx := folderWith(t, 3, false), t.Context()
	foreign := []string{
		"notes.txt", "checkpoint-1/manifest", "checkpoint-0000000001.bak/manifest", "checkpoint-0000000000/manifest",
		"checkpoint-0000000001/part-0-mine", "checkpoint-0000000001/part-0-0123456789abcdef/inside", "checkpoint-0000000005",
	}
	for _, name := range foreign {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(f.dir, name), []byte("mine"), 0o666))
	}
	for _, unfinished := range []uint64{4, 7} {
		_, err := WritePart(ctx, f, unfinished, 0, nil)
		must(t, err)
	}
	must(t, save(ctx, f, Manifest{ID: 6}))
	must(t, f.Prune(ctx, 6, 3))

	complete, err := f.Complete(ctx)
	must(t, err)
	begun, err := f.begun()
	must(t, err)
	if !slices.Equal(complete, []uint64{3, 6}) || !slices.Equal(begun, []uint64{1, 3, 6, 7}) {
		t.Errorf("complete: %v; with a directory: %v", complete, begun)
	}
	tree := readTree(t, f.dir)
	for _, name := range foreign {
		if tree[name] != "mine" {
			t.Errorf("%s is gone", name)
		}
	}
}

func TestPartNamesStayInsideTheCheckpoint(t *testing.T) {
	if _, err := folderWith(t, 1, false).Part(t.Context(), 1, "../"+pointerName); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got error %v", err)
	}
}

func TestCancelledWriteCompletesNothing(t *testing.T) {
	f := folderWith(t, 1, false)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, save(ctx, f, Manifest{ID: 2}), context.Canceled.Error())
	wantStart(t, f, start{id: 1, nextID: 2})
}
