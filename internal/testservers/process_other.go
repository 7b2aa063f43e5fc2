//go:build !linux

package testservers

import "os/exec"

func endWithParent(*exec.Cmd) {}

// LeaveRoot does nothing here.
func LeaveRoot(*exec.Cmd) error { return nil }
