package cluster_test

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/nats/stored"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func TestAClusterGoesBackToASavepoint(t *testing.T) {
	server, quiet := serverFor(t, natstest.Token("secret")), slog.New(slog.DiscardHandler)
	j := newJob(t, server.URL(), "-workers=2", "-nats-token=secret", withCheckpoints)
	place := stored.Job{URL: server.URL(), Name: j.name, Token: "secret"}
	if _, err := stored.InNATS(t.Context(), place, quiet); err == nil || !strings.Contains(err.Error(), "no checkpoints of a job named") {
		t.Fatalf("before the job has run: %v", err)
	}
	if info, err := server.Running().Jsz(nil); err != nil || info.Streams > 0 {
		t.Fatalf("reading has made streams: %+v, %v", info, err)
	}

	workers := j.startAll(2)
	j.awaitCheckpoint()
	from, err := stored.InNATS(t.Context(), place, quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer from.Close()
	// The hook that tells of a checkpoint at half runs before its commit is done.
	var savepoint string
	j.await("a savepoint of the newest checkpoint", func() bool {
		savepoint = filepath.Join(t.TempDir(), "savepoint")
		taken, err := checkpoint.TakeSavepoint(t.Context(), from.Store, savepoint)
		return err == nil && taken.Newer == 0
	})
	j.finish(workers...)

	back := []string{"-from-savepoint", savepoint, "-discard-checkpoints"}
	for _, p := range []*process{j.start(back...), j.start()} {
		p.failsWith("not start from the same savepoint")
	}
	clear(j.sums)
	j.limit.Store(half + 1)
	workers = j.startAll(2, back...)
	j.await("a checkpoint past the savepoint", func() bool { return j.committed.Load() == half+1 })
	// A worker that comes later needs neither the flags nor the folder.
	workers[1].stop()
	succeed(workers[1])
	j.finish(workers[0], j.start())
	if epochs := j.epochs(); epochs[len(epochs)-2] != half || epochs[len(epochs)-1] != half+1 {
		t.Errorf("the spout started from %v", epochs)
	}
}
