//go:build unix && !aix && !solaris

package file_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
)

func namedPipe(t *testing.T, path string) string {
	succeeds(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestAQuietPipeBecomesIdle(t *testing.T) {
	path := namedPipe(t, filepath.Join(t.TempDir(), "pipe"))
	job := timedJob([]string{path})
	job.Idle = 50 * time.Millisecond
	job.Start(t)
	w, err := os.OpenFile(path, os.O_WRONLY, 0)
	succeeds(t, err)
	defer func() { succeeds(t, w.Close()) }()
	_, err = w.WriteString("1 a\n2 a\n")
	succeeds(t, err)
	for deadline := time.Now().Add(time.Minute); len(job.Result().Ordered) < 2 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	job.HasOrdered(t, "1 a", "2 a")
}

func TestPipesThatAreWrittenOneAfterAnotherAreMerged(t *testing.T) {
	folder := t.TempDir()
	splits := [][]string{timedlines.Lines(5, 1, 150_000, "a"), timedlines.Lines(1, 1, 10, "b")}
	paths := []string{namedPipe(t, filepath.Join(folder, "a")), namedPipe(t, filepath.Join(folder, "b"))}
	go func() {
		_ = os.WriteFile(paths[0], []byte(gzipped(textOf(splits[0]...))), 0)
		_ = os.WriteFile(paths[1], []byte(textOf(splits[1]...)), 0)
	}()
	job := timedJob(paths)
	job.Run(t)
	job.Has(t, timedlines.Expect(0, splits...))
}
