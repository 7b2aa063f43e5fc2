//go:build unix

package fault

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/child"
)

const serverRole = "server"

// runServer is a NATS server that can be killed outright. It prints a line once
// it has caught up with its cluster.
func runServer() {
	options, err := server.ProcessConfigFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	s.Start()
	for !s.ReadyForConnections(time.Second) || s.Healthz(nil).Status != "ok" || !s.JetStreamIsCurrent() {
		time.Sleep(100 * time.Millisecond)
	}
	fmt.Println("ready")
	select {}
}

// A node is one server of a JetStream cluster, across restarts.
type node struct {
	*child.Actor
	addr, config string
	ready        bool
}

// startNodes starts three servers, whose configuration ends with extra.
func (j *job) startNodes(extra string) []*node {
	nodes := make([]*node, 3)
	var routes []string
	for range nodes {
		routes = append(routes, natstest.FreeAddr(j.T))
	}
	for i := range nodes {
		name := fmt.Sprint("node", i)
		n := &node{addr: natstest.FreeAddr(j.T), config: filepath.Join(j.Dir, name+".conf")}
		// Without advertising, clients cannot get around their relays.
		j.Must(os.WriteFile(n.config, fmt.Appendf(nil, `
			server_name: %q
			listen: %q
			jetstream { store_dir: %[1]q }
			cluster { name: ledger, listen: %[3]q, no_advertise: true, routes: ["nats://%[4]s"] }
			%s`, name, n.addr, routes[i], strings.Join(routes, `", "nats://`), extra), 0o600))
		j.startNode(n)
		nodes[i] = n
	}
	j.awaitNodes(nodes...)
	return nodes
}

func (j *job) startNode(n *node) {
	n.ready = false
	n.Actor = j.Start(serverRole, []string{n.config}, func(string) bool {
		n.ready = true
		return true
	})
}

func (j *job) awaitNodes(nodes ...*node) {
	for _, n := range nodes {
		j.Await(n.Name()+" to be ready", func() bool { return n.ready })
	}
}
