//go:build !linux

package main

import (
	"os"
	"os/exec"
)

// Only Linux can end a suspended process with its parent, so elsewhere it goes on running.

func startSuspendable(cmd *exec.Cmd) error { return cmd.Start() }

func suspend(*os.Process) error { return nil }

func resume(*os.Process) error { return nil }
