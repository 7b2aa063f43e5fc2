//go:build unix && !aix && !solaris

package file_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect/file"
)

func TestNamedPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	succeeds(t, syscall.Mkfifo(path, 0o600))
	go func() { _ = os.WriteFile(path, []byte("a\nb"), 0) }()
	job := linesOf([]string{path}, file.Follow())
	job.mustRun(t, 0)
	sameTuples(t, job.got, "a", "b")
}

func TestSilentPipeDoesNotHoldUpAFollowedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	succeeds(t, syscall.Mkfifo(path, 0o600))
	job := linesOf([]string{path, tempInput(t, "a\n")}, file.Follow())
	job.mustRun(t, 1)
	sameTuples(t, job.got, "a")
}
