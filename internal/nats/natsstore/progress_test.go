package natsstore

import (
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func wantProgress(t *testing.T, s checkpoint.Store, want checkpoint.Progress) {
	t.Helper()
	got, err := s.Progress(t.Context())
	if check(t, err); got != want {
		t.Fatalf("%s has the progress %+v, want %+v", s, got, want)
	}
}

func TestProgressMovesWithTheState(t *testing.T) {
	b, dir := openBucket(t, natstest.Server(t).Connect(), 1), t.TempDir()
	fresh, committed := checkpoint.Progress{Lineage: "A", Epoch: 1}, checkpoint.Progress{Lineage: "A", Epoch: 3, Committed: 1}
	inFolder(t, dir, func(f checkpoint.Store) { check(t, f.PutProgress(t.Context(), fresh)) })
	old := begin(t, b, 2, dir)
	s := begin(t, b, 3)
	wantProgress(t, s, fresh)
	wantError(t, old.PutProgress(t.Context(), committed), ErrFenced)
	save(t, s, 1, "state")
	check(t, s.PutProgress(t.Context(), committed))
	check(t, b.Export(t.Context(), dir))
	inFolder(t, dir, func(f checkpoint.Store) { wantProgress(t, f, committed) })
}

func TestLineagesTellHistoriesApart(t *testing.T) {
	shared, savepoint := stamp{ID: 5, Lineage: "A", Epoch: 20}, checkpoint.Savepoint{ID: "S"}
	for name, c := range map[string]struct {
		m    checkpoint.Manifest
		want bool
	}{
		"a later one":               {checkpoint.Manifest{ID: 6, Lineage: "A", Epoch: 30}, false},
		"one from before a start":   {checkpoint.Manifest{ID: 4, Lineage: "B", Epoch: 10}, false},
		"a start from a savepoint":  {checkpoint.Manifest{ID: 6, Lineage: "B", Epoch: 30, Savepoint: savepoint}, false},
		"one in an emptied folder":  {checkpoint.Manifest{ID: 4, Lineage: "B", Epoch: 30, Savepoint: savepoint}, true},
		"one that was long ago":     {checkpoint.Manifest{ID: 6, Lineage: "B", Epoch: 10, Savepoint: savepoint}, true},
		"a fresh start that passed": {checkpoint.Manifest{ID: 6, Lineage: "B", Epoch: 30}, true},
	} {
		if got := shared.contradicts(c.m); got != c.want {
			t.Errorf("%s contradicts the stamp: %t", name, got)
		}
	}
}
