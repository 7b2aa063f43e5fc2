package main

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// A relay hands the signals that topoc receives to the process it is running.
type relay struct {
	signals   chan os.Signal
	signalled bool
}

func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 8)}
	signal.Notify(r.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	// Under nohup, the child must inherit that hang-ups are ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(r.signals, syscall.SIGHUP)
	}
	return r
}

func (r *relay) stop() { signal.Stop(r.signals) }

// run runs cmd to its end. If it fails, the error is its [exitCode].
func (r *relay) run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case s := <-r.signals:
			r.signalled = true
			// This fails once the process has ended, and on Windows, where
			// the console delivers Ctrl-C to it anyway.
			_ = cmd.Process.Signal(s)
		case err := <-done:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return codeOf(exit)
			}
			return err
		}
	}
}

// codeOf follows the shells: death by signal n is 128+n.
func codeOf(exit *exec.ExitError) exitCode {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitCode(128 + int(status.Signal()))
	}
	return exitCode(exit.ExitCode())
}
