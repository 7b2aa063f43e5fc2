package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Stage is a folder and the processes that a test runs in it. If the test fails, it
// logs what they said last.
type Stage struct {
	T   *testing.T
	Dir string

	began   time.Time
	mu      sync.Mutex // also guards what the processes have reported
	history []string
}

// NewStage returns an empty stage.
func NewStage(t *testing.T) *Stage {
	s := &Stage{T: t, Dir: t.TempDir(), began: time.Now()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of the history:\n%s", strings.Join(s.history[max(len(s.history)-120, 0):], "\n"))
		}
	})
	return s
}

// Note adds a line to the history.
func (s *Stage) Note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = append(s.history, fmt.Sprintf("%7.2f ", time.Since(s.began).Seconds())+fmt.Sprintf(format, args...))
}

// Locked runs a function that reads or changes what the processes have reported.
func (s *Stage) Locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Await polls a condition on what the processes have reported.
func (s *Stage) Await(what string, condition func() bool) {
	s.T.Helper()
	lockedCondition := func() (met bool) {
		s.Locked(func() { met = condition() })
		return met
	}
	if !Poll(lockedCondition, s.T.Failed) {
		s.T.Fatalf("gave up waiting for %s", what)
	}
}

// Must ends the test on an error.
func (s *Stage) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// An Actor is a process on a stage. It fails the test if it ends by itself.
type Actor struct {
	*Process
	MayExit, Killed bool // under the stage's lock

	stage *Stage
	role  string
	cmd   *exec.Cmd
}

// Start runs the test binary in a role, which must call [ExitWithTest]. Each line of its
// standard output goes to hear, under the lock, which says whether it is worth a note.
func (s *Stage) Start(role string, args []string, hear func(line string) (notable bool)) *Actor {
	a := &Actor{stage: s, role: role, cmd: Command(s.T, role, args...)}
	a.cmd.Dir = s.Dir
	_, err := a.cmd.StdinPipe() // whose end tells the process that the test is gone
	s.Must(err)
	note := func(line string) { s.Note("%s: %s", a.Name(), line) }
	a.Process = Start(s.T, a.cmd, Hooks{
		Stdout: func(line string) {
			var notable bool
			if s.Locked(func() { notable = hear(line) }); notable {
				note(line)
			}
		},
		Stderr: note,
		Exit: func() {
			note(a.cmd.ProcessState.String())
			s.Locked(func() {
				if !a.MayExit {
					s.T.Errorf("%s ended by itself: %v", a.Name(), a.cmd.ProcessState)
				}
			})
		},
	})
	s.T.Cleanup(func() { s.Locked(func() { a.MayExit = true }) })
	return a
}

// ExitWithTest keeps the process of an [Actor] from outliving a test that has timed out.
func ExitWithTest() {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(3)
	}()
}

// Name returns the role and the process id.
func (a *Actor) Name() string { return fmt.Sprint(a.role, " ", a.cmd.Process.Pid) }

// Signal sends the process a signal.
func (a *Actor) Signal(signal os.Signal) {
	a.stage.Note("TEST sends %s: %v", a.Name(), signal)
	a.stage.Must(a.cmd.Process.Signal(signal))
}

// End returns the exit code that a signal leads to.
func (a *Actor) End(signal os.Signal) int {
	a.stage.Locked(func() { a.MayExit, a.Killed = true, signal == os.Kill })
	a.Signal(signal)
	return a.ExitCode()
}

// ExitCode waits for the process to exit.
func (a *Actor) ExitCode() int {
	a.stage.Await("the exit of "+a.Name(), a.Exited)
	return a.cmd.ProcessState.ExitCode()
}

// Together runs subtests at once, however few cores there are. It is for those that mostly wait.
func Together(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, subtest) })
	}
	running.Wait()
}
