// Package natstest runs real NATS servers on loopback for tests: one server, a
// JetStream cluster whose nodes can be killed, and a proxy that cuts connections.
// Everything it starts ends with the test.
package natstest

import (
	"fmt"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	loopback = "127.0.0.1"
	// patience is generous because tests share a few cores with their servers.
	patience = 3 * time.Minute
)

// An Option changes a server's configuration before it first starts.
type Option func(*server.Options)

// MaxPayload limits the size of a message, headers included.
func MaxPayload(bytes int32) Option {
	return func(o *server.Options) { o.MaxPayload = bytes }
}

// WithoutJetStream switches JetStream off.
func WithoutJetStream() Option {
	return func(o *server.Options) { o.JetStream = false }
}

// Token makes clients log in with a token.
func Token(token string) Option {
	return func(o *server.Options) { o.Authorization = token }
}

// A Node is one server. It keeps its ports and its files across restarts.
type Node struct {
	t       testing.TB
	options *server.Options

	mu      sync.Mutex
	running *server.Server
	process *process // in place of running, for the oldest release
}

// Server starts a server with JetStream.
func Server(t testing.TB, options ...Option) *Node {
	t.Helper()
	return newNode(t, options).started()
}

func (n *Node) started() *Node {
	n.t.Helper()
	if err := n.start(); err != nil {
		n.t.Fatal(err)
	}
	return n
}

func newNode(t testing.TB, options []Option) *Node {
	n := &Node{t: t, options: &server.Options{
		Host: loopback, Port: freePort(t),
		JetStream: true, StoreDir: t.TempDir(),
		NoLog: true, NoSigs: true,
	}}
	for _, option := range options {
		option(n.options)
	}
	t.Cleanup(n.Kill)
	return n
}

// Addr returns the host and port that clients connect to.
func (n *Node) Addr() string { return net.JoinHostPort(loopback, strconv.Itoa(n.options.Port)) }

// URL returns the address as a NATS URL.
func (n *Node) URL() string { return "nats://" + n.Addr() }

// Running returns the server, or nil while it is killed or if it is not the embedded one.
func (n *Node) Running() *server.Server {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.running
}

// Connect is [Connect] to this node.
func (n *Node) Connect(options ...nats.Option) *nats.Conn {
	n.t.Helper()
	return Connect(n.t, n.URL(), options...)
}

// Kill shuts the server down with no notice to its clients. Unlike a killed
// process, it closes its files in order.
func (n *Node) Kill() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process != nil {
		n.process.stop()
	} else if n.running != nil {
		n.running.Shutdown()
		n.running.WaitForShutdown()
		n.running = nil
	}
}

// Restart starts the server again, after killing it if it runs. It may be
// called from any goroutine.
func (n *Node) Restart() {
	n.t.Helper()
	n.Kill()
	if err := n.start(); err != nil {
		n.t.Error(err)
	}
}

func (n *Node) start() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process != nil {
		return n.process.start(n.options)
	}
	s, err := server.NewServer(n.options.Clone())
	if err != nil {
		return err
	}
	n.running = s
	s.Start()
	if !s.ReadyForConnections(patience) {
		return fmt.Errorf("the NATS server at %s did not start", n.Addr())
	}
	return nil
}

// Connect returns a connection that reconnects quickly and for ever.
func Connect(t testing.TB, url string, options ...nats.Option) *nats.Conn {
	t.Helper()
	defaults := []nats.Option{
		nats.Timeout(patience), nats.MaxReconnects(-1),
		nats.ReconnectWait(50 * time.Millisecond), nats.ReconnectJitter(0, 0),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // the default prints
	}
	nc, err := nats.Connect(url, append(defaults, options...)...)
	if err != nil {
		t.Fatalf("connecting to %s: %v", url, err)
	}
	t.Cleanup(nc.Close)
	return nc
}
