package main

import (
	"os"
	"os/exec"
	"syscall"
)

// startSuspendable starts a process that dies with this one. While it is suspended, it cannot see its input end.
func startSuspendable(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Start()
}

func suspend(p *os.Process) error { return p.Signal(syscall.SIGSTOP) }

func resume(p *os.Process) error { return p.Signal(syscall.SIGCONT) }
