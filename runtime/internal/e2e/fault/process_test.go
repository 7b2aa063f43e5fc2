//go:build unix

package fault

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// hangLimit only turns a deadlock into a failure with its history.
const hangLimit = 90 * time.Second

// A stage is a folder and the processes that a test runs in it.
type stage struct {
	t     *testing.T
	dir   string
	began time.Time

	mu      sync.Mutex // also guards what the processes have reported
	history []string
}

func newStage(t *testing.T) *stage {
	if testing.Short() {
		t.Skip("it waits for leases to run out")
	}
	s := &stage{t: t, dir: t.TempDir(), began: time.Now()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d; the end of the history:\n%s", *seed, strings.Join(s.history[max(len(s.history)-120, 0):], "\n"))
		}
	})
	return s
}

func (s *stage) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, fmt.Sprintf("%7.2f ", time.Since(s.began).Seconds())+fmt.Sprintf(format, args...))
}

// locked runs a function that reads or changes what the processes have reported.
func (s *stage) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// await polls a condition on what the processes have reported.
func (s *stage) await(what string, condition func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(hangLimit); ; time.Sleep(20 * time.Millisecond) {
		var met bool
		if s.locked(func() { met = condition() }); met {
			return
		}
		if s.t.Failed() || time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// A process is the test binary in another role.
type process struct {
	stage *stage
	name  string
	cmd   *exec.Cmd

	mayExit bool
	killed  bool
	exited  bool
	stderr  string
}

// start passes each line of the process's standard output to hear.
func (s *stage) start(role string, args []string, hear func(line string)) *process {
	self, err := os.Executable()
	s.must(err)
	p := &process{stage: s, cmd: exec.Command(self, args...)}
	// The race detector would wait a second at each exit.
	p.cmd.Dir, p.cmd.Env = s.dir, append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	_, err = p.cmd.StdinPipe()
	s.must(err)
	stdout, err := p.cmd.StdoutPipe()
	s.must(err)
	stderr, err := p.cmd.StderrPipe()
	s.must(err)
	s.must(p.cmd.Start())
	p.name = fmt.Sprint(role, " ", p.cmd.Process.Pid)

	var reading, waiting sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if line := lines.Text(); !strings.HasPrefix(line, committed) && !strings.HasPrefix(line, memory) {
				s.note("%s: %s", p.name, line)
			}
			s.locked(func() { hear(lines.Text()) })
		}
	})
	reading.Go(func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			s.note("%s: %s", p.name, lines.Text())
			s.locked(func() { p.stderr += lines.Text() + "\n" })
		}
	})
	waiting.Go(func() {
		reading.Wait()
		_ = p.cmd.Wait() // ProcessState has the result
		s.note("%s: %v", p.name, p.cmd.ProcessState)
		s.locked(func() {
			if p.exited = true; !p.mayExit {
				s.t.Errorf("%s ended by itself: %v", p.name, p.cmd.ProcessState)
			}
		})
	})
	s.t.Cleanup(func() {
		s.locked(func() { p.mayExit = true })
		_ = p.cmd.Process.Kill() // it may have exited
		waiting.Wait()
	})
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.stage.note("TEST sends %s: %v", p.name, signal)
	p.stage.must(p.cmd.Process.Signal(signal))
}

// end returns the exit code that a signal leads to.
func (p *process) end(signal syscall.Signal) int {
	p.stage.locked(func() { p.mayExit, p.killed = true, signal == syscall.SIGKILL })
	p.signal(signal)
	return p.exitCode()
}

func (p *process) exitCode() int {
	p.stage.await("the exit of "+p.name, func() bool { return p.exited })
	return p.cmd.ProcessState.ExitCode()
}
