package webhook_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/logtest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/shipping"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestGoingBackWarnsOfLostRequests(t *testing.T) {
	s, dir, savepoint := newSite(t), t.TempDir(), filepath.Join(t.TempDir(), "savepoint")
	warns := func(want int, opts ...topo.Option) {
		t.Helper()
		var log logtest.Log
		opts = append(opts, topo.Checkpoints(dir, time.Hour), topo.UntilCaughtUp(), topo.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		if err := shipping.NewShipping(s).Run(t.Context(), opts...); err != nil || strings.Count(log.String(), "cannot go back") != want {
			t.Fatalf("want %d warnings, got %v and the log %q", want, err, log.String())
		}
	}
	warns(0)
	folder, err := checkpoint.ReadFolder(dir)
	if err == nil {
		_, err = checkpoint.TakeSavepoint(t.Context(), folder, savepoint)
	}
	if err != nil {
		t.Fatal(err)
	}
	warns(1, topo.FromSavepoint(savepoint), topo.DiscardCheckpoints())
	warns(0, topo.FromSavepoint(savepoint))
}
