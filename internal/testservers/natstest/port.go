package natstest

import (
	"testing"

	"github.com/topoc-dev/topoc/internal/testservers"
)

// FreeAddr returns an address on loopback that nothing listens on.
func FreeAddr(t testing.TB) string { return testservers.Addr(freePort(t)) }

func freePort(t testing.TB) int {
	t.Helper()
	port, err := testservers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}
