package testservers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below the range that systems give to outgoing connections, so
// that none of those takes the port of a killed server.
const firstPort, ports = 12000, 20000

var handedOut sync.Map

// FreePort returns a port on loopback that nothing listens on.
func FreePort() (port int, err error) {
	for range 100 {
		port = firstPort + rand.IntN(ports)
		if _, taken := handedOut.LoadOrStore(port, true); taken {
			continue
		}
		var l net.Listener
		if l, err = net.Listen("tcp", Addr(port)); err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// Addr returns the address of a port on loopback.
func Addr(port int) string { return net.JoinHostPort(Loopback, strconv.Itoa(port)) }
