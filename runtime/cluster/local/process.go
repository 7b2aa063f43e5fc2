package local

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// An exit is the end of a child process.
type exit struct {
	index int
	state *os.ProcessState // nil if it could not be started
	err   error
	lived time.Duration
}

// runProcess runs this program again, and kills it if ctx ends.
func runProcess(ctx context.Context, program string, args []string, i invitation) exit {
	// Linux takes the end of the starting thread for that of the parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := exec.CommandContext(ctx, program)
	cmd.Args, cmd.Dir, cmd.Env = args, launch.dir, append(os.Environ(), i.environment()...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = childAttributes()
	start := time.Now()
	err := cmd.Run()
	return exit{i.index, cmd.ProcessState, err, time.Since(start)}
}

// launch is how this process was started, whatever main has changed since.
var launch = func() (l struct {
	args []string
	dir  string
}) {
	l.args = slices.Clone(os.Args)
	l.dir, _ = os.Getwd() // or else children start where the parent is
	return l
}()

// interrupted reports whether a request to stop ended the process before it
// was ready to handle one.
func (e exit) interrupted() bool {
	status, ok := e.state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGINT || status.Signal() == syscall.SIGTERM)
}
