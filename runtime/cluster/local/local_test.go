//go:build unix

package local_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/checkpoint/inspect"
)

func in(dir string, args ...string) []string {
	return append([]string{"-checkpoint-dir", dir, "-checkpoint-interval", "50ms"}, args...)
}

func TestChildrenRunTheTasks(t *testing.T) {
	t.Parallel()
	r := start(t, "-workers", "3", "-finish", "-quirk", "env")
	r.expectExit(0)
	r.expectSumBelow(1000)
	r.expectSaid("inherited", "0")
	children := r.children()
	if !slices.Equal(slices.Sorted(maps.Keys(children)), []string{"0", "1", "2"}) || slices.Contains(slices.Collect(maps.Values(children)), r.parent()) {
		r.fatalf("want tasks in children 0 to 2, and none in the parent")
	}
	if left, err := os.ReadDir(r.temp); err != nil || len(left) > 0 {
		t.Errorf("temporary files are left: %v, %v", left, err)
	}
}

func TestSecretsStayOffAChildsCommandLine(t *testing.T) {
	t.Parallel()
	r := start(t, "-nats-token", "first", "-workers=1", "--nats-token=second", "-nats-password", "args", "-quirk", "args", "-finish")
	r.expectExit(0)
	r.expectSaid("args", `["-nats-token" "" "-workers=1" "--nats-token=" "-nats-password" "" "-quirk" "args" "-finish"]`)
}

func TestTheParentSaysThatItIgnoresNATSURL(t *testing.T) {
	t.Setenv("NATS_URL", "nats://ada:hunter2@127.0.0.1:1")
	r := start(t, "-workers=2", "-finish")
	r.expectExit(0)
	if log := r.Stderr(); strings.Count(log, "$NATS_URL is ignored") != 1 || strings.Contains(log, "hunter2") {
		r.fatalf("want one warning, without the password")
	}
}

func TestChildrenUseTheParentsServerWhateverTheDomain(t *testing.T) {
	t.Parallel()
	r := start(t, "-workers=2", "-nats-domain=hub", "-finish")
	r.expectExit(0)
	r.expectSumBelow(1000)
}

func TestAChildReadsStandardInput(t *testing.T) {
	t.Parallel()
	r := start(t, "-workers", "2", "-finish", "-quirk", "stdin")
	r.expectExit(0)
	r.expectSumBelow(77)
}

func TestTheParentShowsTheJobsErrorOnce(t *testing.T) {
	t.Parallel()
	r := start(t, in(t.TempDir(), "-workers", "3", "-quirk", "fail")...)
	r.expectExit(1)
	if strings.Count(r.Stderr(), "five hundred is too many") != 1 {
		r.fatalf("want the error once")
	}
	r.expectSaid("from", "0")
}

func TestAStopReachesEveryChild(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*run){
		"SIGTERM to the parent": func(r *run) { r.signal(r.parent(), syscall.SIGTERM) },
		"Ctrl-C":                func(r *run) { r.signal(r.group(), syscall.SIGINT) },
		"SIGTERM to a child":    func(r *run) { r.signal(r.children()["1"], syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, "-workers", "3", "-until", "1")
			r.awaitWord("task", 3)
			stop(r)
			r.expectExit(0)
			r.expectSumBelow(1)
		})
	}
}

func TestASecondSignalAborts(t *testing.T) {
	t.Parallel()
	r := start(t, "-workers", "2", "-quirk", "hang", "-drain-timeout", "1h")
	r.awaitWord("hanging", 1)
	r.signal(r.parent(), syscall.SIGTERM)
	time.Sleep(time.Second) // or it would count as the same signal
	r.signal(r.parent(), syscall.SIGTERM)
	r.expectExit(1, "second signal")
}

func TestAChildIsReplaced(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := start(t, in(t.TempDir(), "-workers", "3")...)
			r.awaitWord("saved", 1)
			victim := r.children()["0"]
			r.signal(victim, signal)
			r.awaitWord("task", 6)
			r.awaitWord("from", 2)
			r.signal(r.group(), syscall.SIGINT)
			r.expectExit(0)
			if r.expectSaid("from", "0", "1000"); r.children()["0"] == victim {
				r.fatalf("no other process has the index of %d", victim)
			}
		})
	}
}

func TestADeathWithoutCheckpointsFailsTheJob(t *testing.T) {
	t.Parallel()
	r := start(t, "-workers", "3")
	r.awaitWord("task", 3)
	r.signal(r.children()["2"], syscall.SIGKILL)
	r.expectExit(1, "died", "without checkpoints")
	r.expectSaid("total")
}

func TestACrashLoopEnds(t *testing.T) {
	t.Parallel()
	start(t, in(t.TempDir(), "-workers", "1", "-quirk", "crash")...).expectExit(1, "giving up", "exit status 7")
}

func TestAFolderServesOneProgram(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := start(t, in(dir, "-workers", "2")...)
	first.awaitWord("saved", 1)
	start(t, in(dir, "-workers", "2")...).expectExit(1, "locked")
	start(t, in(dir)...).expectExit(1, "locked")
	startProgram(t, "plain", in(dir)...).expectExit(1, "locked")
	first.signal(first.parent(), syscall.SIGTERM)
	first.expectExit(0)
}

func TestStateMovesBetweenNumbersOfWorkers(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir, position := t.TempDir(), 0
			for _, workers := range [][]string{nil, {"-workers=3"}, {"-workers=2", "-job=other"}} {
				r := start(t, in(dir, append(workers, fmt.Sprint("-until=", position+1000))...)...)
				r.awaitWord("saved", 1)
				r.expectSaid("from", fmt.Sprint(position))
				r.signal(r.parent(), signal)
				r.expectExit(map[syscall.Signal]int{syscall.SIGKILL: -1}[signal])
				position += 1000
			}

			state, err := inspected(t, dir)
			if signal == syscall.SIGKILL {
				if err == nil {
					t.Errorf("old state is shown as the latest:\n%s", state)
				}
				plain := startProgram(t, "plain", in(dir)...)
				plain.expectExit(1, "topoc.workers")
				plain.expectSaid("from")
			} else if err != nil || !strings.Contains(state, fmt.Sprint(`"value": `, position)) {
				t.Errorf("want position %d in the folder, got %v:\n%s", position, err, state)
			}

			last := start(t, in(dir, "-until=4000", "-finish")...)
			last.expectExit(0)
			last.expectSaid("from", fmt.Sprint(position))
			last.expectSumBelow(4000)
		})
	}
}

func inspected(t *testing.T, dir string) (string, error) {
	folder, err := checkpoint.ReadFolder(dir)
	if err != nil {
		return "", err
	}
	var printed strings.Builder
	err = inspect.Print(t.Context(), &printed, folder, 0)
	return printed.String(), err
}

func TestWorkersFallBackFromADamagedCheckpoint(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	alone := start(t, in(dir, "-quirk", "no commit hook")...)
	alone.await("two checkpoints", func() bool { return len(manifestsIn(t, dir)) >= 2 })
	alone.signal(alone.parent(), syscall.SIGTERM)
	alone.expectExit(0)
	must(t, os.WriteFile(slices.Max(manifestsIn(t, dir)), []byte("damaged"), 0o600))

	workers := start(t, in(dir, "-workers=2", "-until=2000", "-finish")...)
	workers.expectExit(0, "falling back")
	workers.expectSumBelow(2000)
	again := start(t, in(dir)...)
	again.expectExit(0, "finished already")
	again.expectSaid("from", "2000")
}

func manifestsIn(t *testing.T, dir string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "checkpoint-*", "manifest"))
	must(t, err)
	return paths
}

func TestAChildWhoseStopIsCutShortIsReplaced(t *testing.T) {
	t.Parallel()
	r := start(t, in(t.TempDir(), "-workers=2")...)
	r.awaitWord("saved", 1)
	children := r.children()
	r.signal(children["0"], syscall.SIGKILL)
	r.signal(children["1"], syscall.SIGTERM)
	r.awaitWord("from", 2)
	r.awaitWord("task", 6)
	r.signal(r.parent(), syscall.SIGTERM)
	r.expectExit(0)
	r.expectSaid("from", "0", "1000")
}
