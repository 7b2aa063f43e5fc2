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

// A process claims a block of ports by listening on the first. So no other test's server takes
// one of the rest, while the server that it is for is down or has not started.
const blockPorts = 50

var claimed struct {
	sync.Mutex
	blocks []net.Listener
	next   int
}

// FreePort returns a port on loopback that nothing listens on, and never the same one twice.
func FreePort() (port int, err error) {
	claimed.Lock()
	defer claimed.Unlock()
	for range 100 {
		var l net.Listener
		if claimed.next%blockPorts == 0 {
			first := firstPort + blockPorts*rand.IntN(ports/blockPorts)
			if l, err = net.Listen("tcp", Addr(first)); err != nil {
				continue
			}
			claimed.blocks, claimed.next = append(claimed.blocks, l), first+1
		}
		port = claimed.next
		claimed.next++
		if l, err = net.Listen("tcp", Addr(port)); err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("no free port: %w", err)
}

// Addr returns the address of a port on loopback.
func Addr(port int) string { return net.JoinHostPort(Loopback, strconv.Itoa(port)) }
