//go:build unix

package fault

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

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
	lockedCondition := func() (met bool) {
		s.locked(func() { met = condition() })
		return met
	}
	if !child.Poll(lockedCondition, s.t.Failed) {
		s.t.Fatalf("gave up waiting for %s", what)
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
	*child.Process
	stage *stage
	role  string
	cmd   *exec.Cmd

	mayExit bool
	killed  bool
}

func (p *process) name() string { return fmt.Sprint(p.role, " ", p.cmd.Process.Pid) }

// start passes each line of the process's standard output to hear.
func (s *stage) start(role string, args []string, hear func(line string)) *process {
	p := &process{stage: s, role: role, cmd: child.Command(s.t, role, args...)}
	p.cmd.Dir = s.dir
	_, err := p.cmd.StdinPipe() // whose end tells the process that the test is gone
	s.must(err)
	note := func(line string) { s.note("%s: %s", p.name(), line) }
	p.Process = child.Start(s.t, p.cmd, child.Hooks{
		Stdout: func(line string) {
			if !strings.HasPrefix(line, string(ledger.Committed)) && !strings.HasPrefix(line, string(memory)) {
				note(line)
			}
			s.locked(func() { hear(line) })
		},
		Stderr: note,
		Exit: func() {
			note(p.cmd.ProcessState.String())
			s.locked(func() {
				if !p.mayExit {
					s.t.Errorf("%s ended by itself: %v", p.name(), p.cmd.ProcessState)
				}
			})
		},
	})
	s.t.Cleanup(func() { s.locked(func() { p.mayExit = true }) })
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.stage.note("TEST sends %s: %v", p.name(), signal)
	p.stage.must(p.cmd.Process.Signal(signal))
}

// end returns the exit code that a signal leads to.
func (p *process) end(signal syscall.Signal) int {
	p.stage.locked(func() { p.mayExit, p.killed = true, signal == syscall.SIGKILL })
	p.signal(signal)
	return p.exitCode()
}

func (p *process) exitCode() int {
	p.stage.await("the exit of "+p.name(), p.Exited)
	return p.cmd.ProcessState.ExitCode()
}
