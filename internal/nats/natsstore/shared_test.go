package natsstore

import (
	"bytes"
	"io/fs"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func TestSharedFilesOutliveTheirCheckpointsAndEpochs(t *testing.T) {
	t.Parallel()
	b, ctx, data := openBucket(t, natstest.Server(t).Connect(), 1), t.Context(), noise(300_000)
	put := func(s checkpoint.Store, id uint64) string {
		name, err := s.PutFile(ctx, id, data)
		check(t, err)
		return name
	}
	old := begin(t, b, 1)
	kept, replaced, lost := put(old, 1), put(old, 1), put(old, 9)
	save(t, old, 1, "first")

	s := begin(t, b, 2)
	abandoned, merging := put(s, 2), put(s, 4)
	save(t, s, 3, "second")
	check(t, s.Prune(ctx, 3, 0))
	check(t, old.PruneFiles(ctx, 10, map[string]bool{kept: true, replaced: true, lost: true})) // as one that was frozen
	wantFiles := func(want map[string]error) {
		t.Helper()
		for name, wantErr := range want {
			got, err := s.File(ctx, 3, name, nil)
			if wantError(t, err, wantErr); err == nil && !bytes.Equal(got, data) {
				t.Errorf("%s has changed", name)
			}
		}
	}
	wantFiles(map[string]error{kept: nil, replaced: nil, lost: nil, abandoned: nil, merging: nil})
	check(t, s.PruneFiles(ctx, 4, map[string]bool{kept: true}))
	wantFiles(map[string]error{kept: nil, replaced: fs.ErrNotExist, lost: fs.ErrNotExist, abandoned: fs.ErrNotExist, merging: nil})
}
