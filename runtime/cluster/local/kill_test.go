//go:build unix

package local_test

import (
	"maps"
	"strings"
	"syscall"
	"testing"
)

func TestAKilledChildIsReplacedWhileItsLeaseWouldLast(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"start", "tuple", "checkpoint", "commit"} {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			alone := start(t, in(dir, "-until=400")...)
			alone.awaitWord("saved", 1)
			alone.signal(alone.parent(), syscall.SIGTERM)
			alone.expectExit(0)

			r := startProgram(t, "long leases", in(dir, "-workers=3", "-finish", "-die-at", place)...)
			r.expectExit(0, "a worker process died")
			// A rollback at the end repeats the drain.
			if totals := r.said("total"); len(totals) == 0 || totals[len(totals)-1] != "499500" {
				r.fatalf("want the sum of the numbers below 1000")
			}
		})
	}
}

func TestAllChildrenMayBeKilledAtOnce(t *testing.T) {
	t.Parallel()
	r := startProgram(t, "long leases", in(t.TempDir(), "-workers=3")...)
	r.awaitWord("saved", 1)
	for _, pid := range r.children() {
		r.signal(pid, syscall.SIGKILL)
	}
	r.awaitWord("task", 6)
	r.awaitWord("from", 2)
	r.signal(r.parent(), syscall.SIGKILL)
	r.expectExit(-1)
	if from := r.said("from"); from[len(from)-1] != "1000" {
		r.fatalf("want the job to go on from its checkpoint")
	}
}

func TestAKillDuringAStopLeavesTheCheckpoint(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := startProgram(t, "long leases", in(dir, "-workers=2", "-die-at=close")...)
	r.awaitWord("saved", 1)
	r.signal(r.parent(), syscall.SIGTERM)
	r.expectExit(1, "while the job was stopping")
	next := start(t, in(dir, "-finish")...)
	next.expectExit(0)
	next.expectSaid("from", "1000")
	next.expectSumBelow(1000)
}

func TestAFrozenChildIsWaitedFor(t *testing.T) {
	t.Parallel()
	r := start(t, in(t.TempDir(), "-workers=2")...)
	r.awaitWord("saved", 1)
	children := r.children()
	r.signal(children["0"], syscall.SIGSTOP)
	r.await("the expiry of its lease", func() bool {
		return strings.Contains(r.Stderr(), "waiting with 1 of 2") && strings.Contains(r.Stderr(), "rolling back")
	})
	r.signal(children["0"], syscall.SIGCONT)
	r.awaitWord("task", 6)
	if !maps.Equal(r.children(), children) || strings.Contains(r.Stderr(), "died") {
		r.fatalf("want the same children as before, %v", children)
	}
}
