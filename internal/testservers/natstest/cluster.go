package natstest

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Nodes are the servers of one JetStream cluster.
type Nodes []*Node

// Cluster starts three servers, and returns when they can hold a stream of three replicas.
func Cluster(t testing.TB, options ...Option) Nodes {
	t.Helper()
	return join(t, func() *Node { return newNode(t, options) })
}

// join starts over if it has to, since new servers on a busy machine may never settle.
func join(t testing.TB, node func() *Node) Nodes {
	t.Helper()
	const tries = 4
	for range tries {
		nodes := startJoined(t, node)
		if nodes.find(patience/tries, func(n *Node) bool { return nodes.isSettledUnder(n) && n.canPlace(len(nodes)) }) != nil {
			return nodes
		}
		for _, n := range nodes {
			n.Kill()
		}
	}
	t.Fatalf("none of %d new clusters has settled", tries)
	return nil
}

func startJoined(t testing.TB, node func() *Node) Nodes {
	t.Helper()
	nodes := make(Nodes, 3)
	var routes []*url.URL
	for i := range nodes {
		nodes[i] = node()
		o := nodes[i].options
		o.ServerName = fmt.Sprintf("node%d", i)
		o.Cluster.Name, o.Cluster.Host, o.Cluster.Port = "test", loopback, freePort(t)
		routes = append(routes, &url.URL{Scheme: "nats", Host: fmt.Sprintf("%s:%d", loopback, o.Cluster.Port)})
	}
	for _, n := range nodes {
		n.options.Routes = routes
		n.started()
	}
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
	c.await("a settled cluster", c.isSettledUnder)
}

func (c Nodes) isSettledUnder(leader *Node) bool {
	running := slices.DeleteFunc(slices.Clone(c), (*Node).isKilled)
	return !slices.ContainsFunc(running, (*Node).lags) && leader.leads(len(running))
}

// StreamLeader waits until a stream of the default account has a leader, and returns it.
func (c Nodes) StreamLeader(stream string) *Node {
	c[0].t.Helper()
	return c.await("a leader of "+stream, func(n *Node) bool {
		if n.process != nil {
			return n.process.leadsStream(n.options.ServerName, stream)
		}
		s := n.Running()
		return s != nil && s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, stream)
	})
}

// await returns the first node that meets the condition.
func (c Nodes) await(what string, condition func(*Node) bool) *Node {
	c[0].t.Helper()
	n := c.find(patience, condition)
	if n == nil {
		c[0].t.Fatalf("gave up waiting for %s", what)
	}
	return n
}

// find is await for a limited time, after which it returns nil.
func (c Nodes) find(limit time.Duration, condition func(*Node) bool) *Node {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if i := slices.IndexFunc(c, condition); i >= 0 {
			return c[i]
		}
	}
	return nil
}

func (n *Node) isKilled() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.running == nil && (n.process == nil || n.process.cmd == nil)
}

func (n *Node) lags() bool {
	if n.process != nil {
		return !n.process.isCurrent()
	}
	s := n.Running()
	return s == nil || !s.JetStreamIsCurrent()
}

// canPlace reports whether a leader has the figures of so many servers, without which it
// calls them offline. leads knows that of an embedded server. A process shows it only by making a stream.
func (n *Node) canPlace(replicas int) bool {
	if n.process == nil {
		return true
	}
	nc := n.Connect()
	defer nc.Close()
	js, _ := jetstream.New(nc) // only an option can fail
	ctx, cancel := context.WithTimeout(n.t.Context(), 2*time.Second)
	defer cancel()
	probe := jetstream.StreamConfig{Name: "PLACEMENT_PROBE", Replicas: replicas, MaxBytes: 1024}
	_, err := js.CreateStream(ctx, probe)
	return err == nil && js.DeleteStream(ctx, probe.Name) == nil
}

func (n *Node) leads(servers int) bool {
	if n.process != nil {
		return n.process.leads(n.options.ServerName, servers)
	}
	s := n.Running()
	return s != nil && s.JetStreamIsLeader() && len(s.JetStreamClusterPeers()) >= servers
}
