package local

import "syscall"

// childAttributes has the kernel end a child with its parent, even one that is
// frozen or has not reached [Flags] yet.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
