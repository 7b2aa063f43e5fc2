package local

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/runtime/internal/engine"
)

// testdata/killed is what a parent of the first release left when it was killed
// after checkpoint 3. It is never written again.
func TestAKilledParentsFolderFromTheFirstReleaseOpens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/killed")); err != nil {
		t.Fatal(err)
	}
	var logged strings.Builder
	config := &engine.Config{Logger: slog.New(slog.NewTextHandler(&logged, nil))}
	config.SetCheckpointDir(dir)
	folder, err := openReclaimed(config)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = folder.Close() }()
	c, _, err := checkpoint.Latest(t.Context(), folder, config.Logger)
	if err != nil || c == nil || c.ID != 3 || len(c.Sections) != 4 {
		t.Errorf("want checkpoint 3 with the state of four tasks, got %v, %v", c, err)
	}
	if checkpoint.HasWorkersDir(dir) || logged.Len() > 0 {
		t.Errorf("want the server's files gone without a word, got %q", &logged)
	}
}

// The server says so only in its log, whose wording this pins.
func TestAFailedWriteToAStreamEndsTheServersHealth(t *testing.T) {
	for stream, subject := range map[string]string{
		"OBJ_topoc-checkpoints-local": "$O.topoc-checkpoints-local.C.chunk",
		"KV_topoc-latest-local":       "$KV.topoc-latest-local.latest",
	} {
		t.Run(stream, func(t *testing.T) {
			dir := t.TempDir()
			server, err := startServer(dir, false, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			defer server.stop()
			nextBlock := filepath.Join(dir, "jetstream", "$G", "streams", stream, "msgs", "2.blk")
			if err := os.Mkdir(nextBlock, 0o700); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(server.healthy, patience)
			defer cancel()
			for err == nil {
				_, err = server.conn.RequestWithContext(ctx, subject, make([]byte, 512<<10))
			}
			if cause := context.Cause(server.healthy); cause == nil || !strings.Contains(cause.Error(), nextBlock) {
				t.Errorf("the writer got %v and the server's failure is %v, want one that names the file", err, cause)
			}
		})
	}
}
