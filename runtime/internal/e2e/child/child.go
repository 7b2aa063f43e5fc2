// Package child runs the test binary again as a process that a test can watch
// and kill. The package's TestMain calls [Role] to learn which of the two it is.
package child

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// HangLimit only turns a deadlock into a failure.
const HangLimit = 90 * time.Second

const roleVariable = "TOPOC_TEST_ROLE"

// Role returns the role that was given to [Command], or "" in the test itself.
func Role() string { return os.Getenv(roleVariable) }

// Command returns a command that runs the test binary in a role.
func Command(t testing.TB, role string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	// The race detector would wait a second at each exit.
	// Limits on a child's memory are for the collector's default.
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GOGC=100", "GORACE=atexit_sleep_ms=0 halt_on_error=1")
	return cmd
}

// Hooks follow a process from other goroutines than the test's. Each may be nil.
type Hooks struct {
	Stdout, Stderr func(line string)
	Exit           func() // after the last line
}

// A Process is a started command, and all that it has printed.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

// Start starts the command, and kills it at the end of the test.
func Start(t testing.TB, cmd *exec.Cmd, hooks Hooks) *Process {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	var reading sync.WaitGroup
	reading.Go(func() { p.stdout.record(stdout, hooks.Stdout) })
	reading.Go(func() { p.stderr.record(stderr, hooks.Stderr) })
	go func() {
		defer close(p.exited)
		reading.Wait()
		_ = cmd.Wait() // ProcessState has the result
		if hooks.Exit != nil {
			hooks.Exit()
		}
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *Process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

// Stdout returns the lines of standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the lines of standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Exited reports whether the process has ended, and so has every process that
// inherited its output. The command's ProcessState is set by then.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits until the process has exited. After [HangLimit] it kills the process.
func (p *Process) Wait() (hung bool) {
	select {
	case <-p.exited:
		return false
	case <-time.After(HangLimit):
		p.kill()
		return true
	}
}

// Poll waits for a condition, and reports whether it came true. It gives up after
// [HangLimit], or once waiting is hopeless.
func Poll(condition, hopeless func() bool) bool {
	for deadline := time.Now().Add(HangLimit); ; time.Sleep(20 * time.Millisecond) {
		// This is asked first, since a process may meet the condition just as it exits.
		lastChance := hopeless() || time.Now().After(deadline)
		if met := condition(); met || lastChance {
			return met
		}
	}
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) record(pipe io.Reader, hook func(line string)) {
	for lines := bufio.NewReader(pipe); ; {
		line, err := lines.ReadString('\n')
		t.mu.Lock()
		t.text.WriteString(line)
		t.mu.Unlock()
		if hook != nil && line != "" {
			hook(strings.TrimSuffix(line, "\n"))
		}
		if err != nil {
			return
		}
	}
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
