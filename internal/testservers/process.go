package testservers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// startLimit only turns a hang into a failure.
const startLimit = 3 * time.Minute

// A Process is a server that is running.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a server with its output in a log file, and returns once probe succeeds.
func Start(cmd *exec.Cmd, logPath string, probe func(context.Context) error) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	ctx, cancel := context.WithTimeout(context.Background(), startLimit)
	defer cancel()
	go func() {
		_ = cmd.Wait()
		cancel()
		close(p.exited)
	}()
	for err := probe(ctx); err != nil; err = probe(ctx) {
		if ctx.Err() != nil {
			p.End(os.Kill)
			output, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, output)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return p, nil
}

// End sends a signal, unless the server has exited, and waits until it has.
func (p *Process) End(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
}
