//go:build unix

package local_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

// A run is a program and its children, in a process group of their own.
type run struct {
	*child.Process
	t    *testing.T
	cmd  *exec.Cmd
	temp string
}

func start(t *testing.T, args ...string) *run { return startProgram(t, "local", args...) }

func startProgram(t *testing.T, program string, args ...string) *run {
	r := &run{t: t, cmd: child.Command(t, program, args...), temp: t.TempDir()}
	r.cmd.Env = append(r.cmd.Env, "TMPDIR="+r.temp)
	r.cmd.Stdin = strings.NewReader("77\n")
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.Process = child.Start(t, r.cmd, child.Hooks{})
	t.Cleanup(func() {
		if !r.Exited() {
			r.signal(r.group(), syscall.SIGKILL)
		}
	})
	return r
}

func (r *run) parent() int { return r.cmd.Process.Pid }
func (r *run) group() int  { return -r.parent() }

func (r *run) signal(pid int, signal syscall.Signal) {
	if pid == 0 { // which to kill(2) is the test's own process group
		r.fatalf("no child to send %v to", signal)
	}
	must(r.t, syscall.Kill(pid, signal))
}

// said returns the rest of each line of standard output that starts with the word.
func (r *run) said(word string) (rests []string) {
	for line := range strings.Lines(r.Stdout()) {
		if first, rest, _ := strings.Cut(strings.TrimSpace(line), " "); first == word {
			rests = append(rests, rest)
		}
	}
	return rests
}

// children returns the latest process that ran a task, by child index.
func (r *run) children() map[string]int {
	pids := map[string]int{}
	for _, task := range r.said("task") {
		pid, index, _ := strings.Cut(task, " ")
		pids[index], _ = strconv.Atoi(pid)
	}
	return pids
}

func (r *run) await(what string, condition func() bool) {
	r.t.Helper()
	if !child.Poll(condition, r.Exited) {
		r.fatalf("gave up waiting for %s", what)
	}
}

func (r *run) awaitWord(word string, times int) {
	r.t.Helper()
	r.await(word, func() bool { return len(r.said(word)) >= times })
}

// expectExit waits for the parent and all its children. A code of -1 is death by a signal.
func (r *run) expectExit(code int, words ...string) {
	r.t.Helper()
	r.await("the end", r.Exited)
	if got := r.cmd.ProcessState.ExitCode(); got != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(r.Stderr(), w) }) {
		r.fatalf("exit code %d, want %d and the words %q", got, code, words)
	}
	if strings.Contains(r.Stderr(), strayLog) {
		r.fatalf("a line has bypassed the job's logger")
	}
}

func (r *run) expectSaid(word string, want ...string) {
	r.t.Helper()
	if got := r.said(word); !slices.Equal(got, want) {
		r.fatalf("%s is %q, want %q", word, got, want)
	}
}

func (r *run) expectSumBelow(n int) {
	r.t.Helper()
	r.expectSaid("total", fmt.Sprint(n*(n-1)/2))
}

func (r *run) fatalf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%v: %s\n%s%s", r.cmd.Args[1:], fmt.Sprintf(format, args...), strings.ReplaceAll(r.Stdout(), "saved\n", ""), r.Stderr())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
