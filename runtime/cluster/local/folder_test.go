package local

import (
	"log/slog"
	"os"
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
