package cluster_test

import (
	"bytes"
	"log/slog"
	"net"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/nats/natserr"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
	"github.com/topoc-dev/topoc/runtime/cluster"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// On older servers, this sequence changes the time at which a stream says it was created.
func TestCheckpointsOutliveARestartAnEditAndARestart(t *testing.T) {
	t.Parallel()
	natstest.EachRelease(t, func(t *testing.T, r natstest.Release) {
		node := r.Server(t, "server_name: only")
		j := newJob(t, node.URL(), "-job="+plainName, "-workers=2", withCheckpoints)
		j.stopAtHalf()
		node.Restart()
		js := jetStreamOf(node)
		for _, kind := range []string{"job", "leases", "latest", "checkpoints"} {
			config := must(js.Stream(t.Context(), streamOf(kind).Name)).CachedInfo().Config
			config.Description = "edited"
			must(js.UpdateStream(t.Context(), config))
		}
		node.Restart()
		j.finish(j.startAll(2)...)
		j.wantEpochsFrom(0, half)
	})
}

func TestAJobOnTheOldestClusterOutlivesItsLeader(t *testing.T) {
	t.Parallel()
	nodes := natstest.Oldest(t).Cluster(t)
	j := newLapsingJob(t, nodes.URL(), "-job="+plainName, "-workers=2", withCheckpoints)
	j.stopAtHalf()
	j.forgetThePast()
	workers := j.startAll(2)
	j.awaitWhileRunning(workers, func() bool { return len(j.epochs()) > 0 })
	nodes.StreamLeader(streamOf("checkpoints").Name).Kill()
	j.finish(workers...)
	j.wantResumed()
}

// agedDialer makes a server greet its client as 2.9.
type agedDialer struct{}

func (agedDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return agedConn{conn}, err
}

type agedConn struct{ net.Conn }

func (c agedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte(`"version":"`+server.VERSION), []byte(`"version":"2.9.0`))), err
}

func TestAnOlderServerIsWarnedOfAndUsed(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]nats.Option{"old": {nats.SetCustomDialer(agedDialer{})}, "new": nil} {
		t.Run(name, func(t *testing.T) {
			node, old := serverFor(t), name == "old"
			j := newJob(t, "")
			option := cluster.Connection(node.Connect(options...), cluster.Job{Name: plainName, Workers: 1})
			j.finish(j.startWith(append(parse(t, withCheckpoints), option, topo.Logger(slog.With("test", j.name)))...))
			if lines := logs.with(j.name, "WARN", natserr.OldestServer); len(lines) == 1 != old {
				t.Errorf("the warnings are %q", lines)
			}
			objects := must(jetStreamOf(node).Stream(t.Context(), streamOf("checkpoints").Name))
			if transform := objects.CachedInfo().Config.SubjectTransform; transform == nil != old {
				t.Errorf("the subject transform is %v", transform)
			}
		})
	}
}
