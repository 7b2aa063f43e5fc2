package natsstore

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func inFolder(t *testing.T, dir string, use func(checkpoint.Store)) {
	t.Helper()
	folder, err := checkpoint.OpenFolder(dir)
	check(t, err)
	defer func() { check(t, folder.Close()) }()
	use(folder)
}

func folderWith(t *testing.T, id uint64, data string) string {
	t.Helper()
	dir := t.TempDir()
	inFolder(t, dir, func(f checkpoint.Store) { save(t, f, id, data) })
	return dir
}

func removeFile(t *testing.T, dir, name string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*", name))
	check(t, err)
	check(t, os.Remove(paths[0]))
}

func TestStateMovesBothWays(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), filepath.Join(t.TempDir(), "new")
	wantComplete(t, begin(t, b, 1, dir))
	check(t, b.Export(t.Context(), dir))
	inFolder(t, dir, func(f checkpoint.Store) { save(t, f, 3, "alone") })

	s := begin(t, b, 2, dir, dir)
	wantComplete(t, s, 3)
	wantLatest(t, s, 3, "alone")
	save(t, s, 4, "together")
	wantLatest(t, begin(t, b, 3, dir), 4, "together")

	for range 2 {
		check(t, b.Export(t.Context(), dir))
	}
	inFolder(t, dir, func(f checkpoint.Store) {
		wantComplete(t, f, 3, 4)
		wantLatest(t, f, 4, "together")
		save(t, f, 9, "alone again")
	})
	check(t, b.Export(t.Context(), dir))
	wantLatest(t, begin(t, b, 4, dir), 9, "alone again")
	wantError(t, b.Import(t.Context(), 3, dir, noSavepoint), ErrFenced)
}

func TestDivergedHistoriesAreRefused(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), folderWith(t, 3, "shared")
	refused := func(dir string) {
		t.Helper()
		wantFatal(t, b.Import(t.Context(), 1, dir, noSavepoint), "neither follows from the other")
		wantFatal(t, b.Export(t.Context(), dir), "neither follows from the other")
	}
	s := begin(t, b, 1, dir)
	refused(folderWith(t, 3, "the same id"))
	save(t, s, 5, "in NATS")
	for _, id := range []uint64{4, 5, 6} {
		inFolder(t, dir, func(f checkpoint.Store) { save(t, f, id, "in the folder") })
		refused(dir)
	}
	wantLatest(t, s, 5, "in NATS")
}

func TestImportOfADamagedFolder(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), folderWith(t, 1, "sound")
	inFolder(t, dir, func(f checkpoint.Store) { removeFile(t, dir, save(t, f, 2, "damaged").Parts[0].Name) })
	wantLatest(t, begin(t, b, 1, dir), 3, "sound")
	check(t, b.Export(t.Context(), dir))
	inFolder(t, dir, func(f checkpoint.Store) {
		wantLatest(t, f, 3, "sound")
		m := prepare(t, f, 4, []byte("acknowledged"))
		m.CommitHooks = true
		check(t, checkpoint.Commit(t.Context(), f, m))
		removeFile(t, dir, m.Parts[0].Name)
	})
	check(t, b.Fence(t.Context(), 2))
	wantFatal(t, b.Import(t.Context(), 2, dir, noSavepoint), "commit hook")
}

func TestASavepointReplacesADamagedFolder(t *testing.T) {
	b, dir, ctx := openBucket(t, natstest.Server(t).Connect(), 1), folderWith(t, 1, "saved"), t.Context()
	request := checkpoint.SavepointRequest{Dir: filepath.Join(t.TempDir(), "savepoint")}
	begin(t, b, 1, dir)
	inFolder(t, dir, func(f checkpoint.Store) {
		_, err := checkpoint.TakeSavepoint(ctx, f, request.Dir)
		check(t, err)
		removeFile(t, dir, save(t, f, 5, "damaged").Parts[0].Name)
		check(t, f.Prune(ctx, 5, 0))
	})
	wantFatal(t, b.Import(ctx, 1, dir, request), "add -discard-checkpoints")

	// A start that gets no further than this discards nothing.
	request.Discard = true
	check(t, b.Import(ctx, 1, dir, request))
	wantLatest(t, begin(t, b, 2, t.TempDir()), 1, "saved")
	wantComplete(t, begin(t, b, 2), 1)

	check(t, b.Import(ctx, 2, dir, request))
	start, err := checkpoint.ChooseStart(ctx, begin(t, b, 2), checkpoint.StartRequest{Savepoint: request, Lineage: "L", Epoch: 2}, quiet)
	check(t, err)
	check(t, start.Establish(ctx, false, quiet))
	wantLatest(t, begin(t, b, 3, dir), 6, "saved")
	check(t, b.Export(ctx, dir))
	inFolder(t, dir, func(f checkpoint.Store) {
		wantComplete(t, f, 6)
		wantLatest(t, f, 6, "saved")
	})
}

func TestExportOfADamagedBucket(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), t.TempDir()
	s := begin(t, b, 1)
	purge(t, b, b.chunkSubject(save(t, s, 1, "lost").Parts[0].Name))
	wantError(t, b.Export(t.Context(), dir), checkpoint.ErrDamaged)
	inFolder(t, dir, func(f checkpoint.Store) { wantComplete(t, f) })
}
