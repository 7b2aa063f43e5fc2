package natsstore

import (
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func reclaim(t *testing.T, b *Bucket, dir string) error {
	t.Helper()
	folder, err := checkpoint.OpenFolder(dir)
	check(t, err)
	defer func() { check(t, folder.Close()) }()
	return b.Reclaim(t.Context(), folder)
}

func TestAFolderThatRanOnReclaimsNothing(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), folderWith(t, 3, "lent")
	s := begin(t, b, 1, dir)
	save(t, s, 5, "from the workers")
	save(t, s, 6, "from the workers")
	wantFatal(t, reclaim(t, b, folderWith(t, 3, "another folder's")), "neither follows from the other")
	for id := uint64(4); id <= 8; id++ {
		inFolder(t, dir, func(f checkpoint.Store) { save(t, f, id, "the folder's") })
		wantFatal(t, reclaim(t, b, dir), "neither follows from the other")
		inFolder(t, dir, func(f checkpoint.Store) { wantLatest(t, f, id, "the folder's") })
	}
}

// A parent may be killed before it has removed the server's files.
func TestReclaimingCanBeRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		damaged bool
		id      uint64
		data    string
	}{
		"sound":   {false, 5, "last"},
		"damaged": {true, 6, "earlier"},
	} {
		t.Run(name, func(t *testing.T) {
			b, dir := openBucket(t, natstest.Server(t).Connect(), 1), folderWith(t, 3, "lent")
			s := begin(t, b, 1, dir)
			save(t, s, 4, "earlier")
			if last := save(t, s, 5, "last"); c.damaged {
				purge(t, b, b.chunkSubject(last.Parts[0].Name))
			}
			for range 2 {
				check(t, reclaim(t, b, dir))
				inFolder(t, dir, func(f checkpoint.Store) { wantLatest(t, f, c.id, c.data) })
			}
		})
	}
}
