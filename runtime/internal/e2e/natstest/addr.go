package natstest

import (
	"fmt"
	"testing"
)

// FreeAddr returns a host and port for a server that runs in another process.
func FreeAddr(t testing.TB) string { return fmt.Sprintf("%s:%d", loopback, freePort(t)) }
