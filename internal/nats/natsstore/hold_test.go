package natsstore

import (
	"io/fs"
	"log/slog"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func TestAReaderHoldsACheckpoint(t *testing.T) {
	t.Parallel()
	b, ctx, data := openBucket(t, natstest.Server(t).Connect(), 1), t.Context(), noise(100<<10)
	s, files := begin(t, b, 1), map[uint64]string{}
	r, err := Read(ctx, b.js, "job", quiet)
	check(t, err)
	replace := func(id uint64) {
		t.Helper()
		files[id], err = s.PutFile(ctx, id, data)
		check(t, err)
		save(t, s, id, "part")
		check(t, s.Prune(ctx, id, 0))
		check(t, s.PruneFiles(ctx, id, nil))
	}
	wantFile := func(id uint64, want error) {
		t.Helper()
		_, err := r.File(ctx, id, files[id], nil)
		wantError(t, err, want)
	}
	replace(1)
	release := r.(checkpoint.Holder).Hold(ctx, 1)
	replace(2)
	replace(3)
	wantFile(1, nil)
	wantFile(2, fs.ErrNotExist)
	release()
	replace(4)
	wantFile(1, fs.ErrNotExist)

	// The job comes first, if there is no room for both.
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 250 << 10 })
	defer r.(checkpoint.Holder).Hold(ctx, 4)()
	replace(5)
	wantFile(4, fs.ErrNotExist)
}

func TestAReaderAsksOnlyOnceForAHoldThatItCannotHave(t *testing.T) {
	t.Parallel()
	b := openBucket(t, natstest.Server(t).Connect(), 1)
	var log strings.Builder
	r, err := Read(t.Context(), b.js, "job", slog.New(slog.NewTextHandler(&log, nil)))
	check(t, err)
	edit(t, b, func(c *jetstream.StreamConfig) { c.MaxBytes = 1 })
	for id := range uint64(2) {
		r.(checkpoint.Holder).Hold(t.Context(), id+1)()
	}
	if strings.Count(log.String(), "could not be asked") != 1 {
		t.Errorf("the log is %q, want one warning", &log)
	}
}
