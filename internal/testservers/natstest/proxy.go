package natstest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A Relay passes TCP connections on to a server, and can fail as a network does.
// A cluster tells its clients of its other nodes, so one that must not get around
// the relay needs nats.IgnoreDiscoveredServers.
type Relay struct {
	listener net.Listener
	target   string
	pumps    sync.WaitGroup

	mu          sync.Mutex
	cut         bool
	dropReplies bool
	open        []net.Conn
}

// Proxy starts a relay to addr, a host and port.
func Proxy(t testing.TB, addr string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{listener: listener, target: addr}
	r.pumps.Go(r.accept)
	t.Cleanup(func() {
		_ = listener.Close()
		r.Cut()
		r.pumps.Wait()
	})
	return r
}

// Addr returns the host and port that clients connect to.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// URL returns the address as a NATS URL.
func (r *Relay) URL() string { return "nats://" + r.Addr() }

// Cut closes every connection, and each new one until [Relay.Restore].
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut = true
	r.closeAll()
}

// DropReplies discards what the server sends, until [Relay.Restore]. What
// clients send still arrives.
func (r *Relay) DropReplies() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropReplies = true
}

// Restore lets new connections through. It closes those that have lost replies.
func (r *Relay) Restore() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropReplies {
		r.closeAll()
	}
	r.cut, r.dropReplies = false, false
}

func (r *Relay) closeAll() {
	for _, c := range r.open {
		_ = c.Close()
	}
	r.open = nil
}

func (r *Relay) accept() {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		server := r.dial(client)
		if server == nil {
			_ = client.Close()
			continue
		}
		pump := func(to io.Writer, from io.Reader) {
			_, _ = io.Copy(to, from)
			_, _ = client.Close(), server.Close()
		}
		r.pumps.Go(func() { pump(server, client) })
		r.pumps.Go(func() { pump(replies{r, client}, server) })
	}
}

// dial returns nil if the client cannot get through.
func (r *Relay) dial(client net.Conn) net.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cut {
		return nil
	}
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return nil
	}
	r.open = append(r.open, client, server)
	return server
}

type replies struct {
	relay  *Relay
	client net.Conn
}

func (w replies) Write(p []byte) (int, error) {
	w.relay.mu.Lock()
	drop := w.relay.dropReplies
	w.relay.mu.Unlock()
	if drop {
		return len(p), nil
	}
	return w.client.Write(p)
}
