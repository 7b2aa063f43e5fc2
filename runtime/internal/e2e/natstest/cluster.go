package natstest

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Nodes are the servers of one JetStream cluster.
type Nodes []*Node

// Cluster starts three servers, and returns when they can hold a stream of three replicas.
func Cluster(t testing.TB, options ...Option) Nodes {
	t.Helper()
	nodes := make(Nodes, 3)
	var routes []*url.URL
	for i := range nodes {
		nodes[i] = newNode(t, options)
		o := nodes[i].options
		o.ServerName = fmt.Sprintf("node%d", i)
		o.Cluster.Name, o.Cluster.Host, o.Cluster.Port = "test", loopback, freePort(t)
		routes = append(routes, &url.URL{Scheme: "nats", Host: fmt.Sprintf("%s:%d", loopback, o.Cluster.Port)})
	}
	for _, n := range nodes {
		n.options.Routes = routes
		if err := n.start(); err != nil {
			t.Fatal(err)
		}
	}
	nodes.Settle()
	return nodes
}

// URL returns the URLs of all the nodes, with commas between them.
func (c Nodes) URL() string {
	urls := make([]string, len(c))
	for i, n := range c {
		urls[i] = n.URL()
	}
	return strings.Join(urls, ",")
}

// Connect is [Connect] to any of the nodes.
func (c Nodes) Connect(options ...nats.Option) *nats.Conn {
	c[0].t.Helper()
	return Connect(c[0].t, c.URL(), options...)
}

// Settle waits until the running nodes have a leader and have caught up with it.
func (c Nodes) Settle() {
	c[0].t.Helper()
	c.await("a settled cluster", func(s *server.Server) bool {
		running := 0
		for _, n := range c {
			if peer := n.Running(); peer != nil {
				if running++; !peer.JetStreamIsCurrent() {
					return false
				}
			}
		}
		return s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) >= running
	})
}

// StreamLeader waits until a stream of the default account has a leader, and returns it.
func (c Nodes) StreamLeader(stream string) *Node {
	c[0].t.Helper()
	return c.await("a leader of "+stream, func(s *server.Server) bool {
		return s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, stream)
	})
}

// await returns the first running node that meets the condition.
func (c Nodes) await(what string, condition func(*server.Server) bool) *Node {
	c[0].t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for _, n := range c {
			if s := n.Running(); s != nil && condition(s) {
				return n
			}
		}
	}
	c[0].t.Fatalf("gave up waiting for %s", what)
	return nil
}
