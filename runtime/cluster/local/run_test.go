//go:build unix

package local_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// hangLimit only turns a deadlock into a failure with its output.
const hangLimit = time.Minute

// A run is a program and its children, in a process group of their own.
type run struct {
	t              *testing.T
	cmd            *exec.Cmd
	temp           string
	stdout, stderr output
	ended          chan struct{} // once no process holds the output open
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func start(t *testing.T, args ...string) *run { return startProgram(t, "local", args...) }

func startProgram(t *testing.T, program string, args ...string) *run {
	self, err := os.Executable()
	must(t, err)
	r := &run{t: t, cmd: exec.Command(self, args...), temp: t.TempDir(), ended: make(chan struct{})}
	// The race detector would wait a second at each exit.
	r.cmd.Env = append(os.Environ(), programVariable+"="+program, "TMPDIR="+r.temp, "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = strings.NewReader("77\n"), &r.stdout, &r.stderr
	r.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, r.cmd.Start())
	go func() {
		defer close(r.ended)
		_ = r.cmd.Wait() // ProcessState has the result
	}()
	t.Cleanup(func() {
		if !r.hasEnded() {
			r.signal(r.group(), syscall.SIGKILL)
			<-r.ended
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

func (r *run) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// said returns the rest of each line of standard output that starts with the word.
func (r *run) said(word string) (rests []string) {
	for line := range strings.Lines(r.stdout.String()) {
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
	for deadline := time.Now().Add(hangLimit); ; time.Sleep(10 * time.Millisecond) {
		ended := r.hasEnded()
		if condition() {
			return
		}
		if ended || time.Now().After(deadline) {
			r.fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *run) awaitWord(word string, times int) {
	r.t.Helper()
	r.await(word, func() bool { return len(r.said(word)) >= times })
}

// expectExit waits for the parent and all its children. A code of -1 is death by a signal.
func (r *run) expectExit(code int, words ...string) {
	r.t.Helper()
	r.await("the end", r.hasEnded)
	if got := r.cmd.ProcessState.ExitCode(); got != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(r.stderr.String(), w) }) {
		r.fatalf("exit code %d, want %d and the words %q", got, code, words)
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
	r.t.Fatalf("%v: %s\n%s%s", r.cmd.Args[1:], fmt.Sprintf(format, args...), strings.ReplaceAll(r.stdout.String(), "saved\n", ""), &r.stderr)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
