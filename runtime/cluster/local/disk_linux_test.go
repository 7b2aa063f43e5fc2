package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// A limit on the size of files stands in for a full disk.
const (
	tooLarge = "file too large"
	// limitedProgram is followed by the limit that the program starts with.
	limitedProgram = "local, limited to "
)

func init() {
	if text, ok := strings.CutPrefix(child.Role(), limitedProgram); ok {
		size, err := strconv.ParseUint(text, 10, 64)
		if err != nil || limitFiles(os.Getpid(), size) != nil {
			panic("cannot limit files to " + text)
		}
	}
}

func limitFiles(pid int, size uint64) error {
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}, nil)
}

func startLimited(t *testing.T, size int, args ...string) *run {
	return startProgram(t, fmt.Sprint(limitedProgram, size), args...)
}

// savedFolder returns a folder whose checkpoint has the numbers below 1000.
func savedFolder(t *testing.T) string {
	dir := t.TempDir()
	r := start(t, in(dir)...)
	r.awaitWord("saved", 1)
	r.signal(r.parent(), syscall.SIGTERM)
	r.expectExit(0)
	return dir
}

// expectResume wants an exact result, from the last commit of the failed run or a later one.
func expectResume(t *testing.T, failed *run, dir string) {
	t.Helper()
	r := start(t, in(dir, "-workers=2", "-until=3000", "-finish", "-quirk=commits")...)
	r.expectExit(0)
	r.expectSumBelow(3000)
	if r.said("from")[0] == "0" || r.firstCommit() < failed.lastCommit() {
		r.fatalf("it went back behind commit %d", failed.lastCommit())
	}
}

func TestAFullDiskFailsTheRun(t *testing.T) {
	t.Parallel()
	// The disk is full as streams are made, as the state is lent, and at later checkpoints.
	for _, size := range []int{0, 1 << 10, 4 << 10, 32 << 10} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			t.Parallel()
			dir := savedFolder(t)
			failed := startLimited(t, size, in(dir, "-workers=2", "-until=2000", "-quirk=commits")...)
			failed.expectExit(1, tooLarge)
			expectResume(t, failed, dir)
		})
	}
}

func TestAFullDiskFailsARunWithoutAFolder(t *testing.T) {
	t.Parallel()
	for stream, c := range map[string]struct {
		size int
		args []string
	}{
		"topoc-job":         {1 << 10, nil},
		"topoc-leases":      {4 << 10, nil},
		"topoc-checkpoints": {16 << 10, []string{"-checkpoint-interval=50ms"}},
	} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			r := startLimited(t, c.size, append(c.args, "-workers=2")...)
			r.expectExit(1, tooLarge, stream, "level=ERROR")
			if left, err := os.ReadDir(r.temp); err != nil || len(left) > 0 {
				t.Errorf("temporary files are left: %v, %v", left, err)
			}
		})
	}
}

func TestAFullDiskFailsAStop(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	failed := start(t, in(dir, "-workers=2", "-quirk=commits")...)
	failed.awaitWord("saved", 1)
	must(t, limitFiles(failed.parent(), 0))
	failed.signal(failed.parent(), syscall.SIGTERM)
	failed.expectExit(1, tooLarge, "the newest state stays in")

	startLimited(t, 0, in(dir)...).expectExit(1, tooLarge, "the newest state stays in")
	expectResume(t, failed, dir)
}

func TestAFolderThatCannotTakeTheStateBackFailsTheRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	obstacle := filepath.Join(dir, "checkpoint-0000000001")
	must(t, os.WriteFile(obstacle, nil, 0o600))
	failed := start(t, "-checkpoint-dir", dir, "-checkpoint-interval=1h", "-workers=2", "-finish")
	failed.expectExit(1, "the newest state stays in", "not a directory")

	must(t, os.Remove(obstacle))
	again := start(t, in(dir)...)
	again.expectExit(0, "finished already")
	again.expectSaid("from", "1000")
}

func TestNoHookHearsOfACommitThatWasNotNoted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	failed := start(t, in(dir, "-workers=2", "-quirk=commits")...)
	failed.awaitWord("saved", 1)
	failed.await("an obstacle to the note", func() bool {
		return os.MkdirAll(filepath.Join(dir, "topoc.workers", "topoc.latest.tmp", "obstacle"), 0o700) == nil
	})
	failed.expectExit(1, "topoc.latest.tmp")
	if strings.Contains(failed.Stderr(), fmt.Sprintf("completing checkpoint %d:", failed.lastCommit())) {
		failed.fatalf("a hook heard of the commit that failed")
	}
	expectResume(t, failed, dir)
}
