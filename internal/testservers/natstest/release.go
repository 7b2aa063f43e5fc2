package natstest

import (
	"os"
	"strings"
	"testing"
)

// A Release is a version of the server. The zero value is the one in go.mod, which
// runs in the test's process.
type Release struct {
	program string
}

// Oldest returns the oldest supported release, or skips the test if that is not installed.
func Oldest(t testing.TB) Release {
	t.Helper()
	program := os.Getenv("TOPOC_OLDEST_NATS_SERVER")
	if program == "" {
		t.Skip("TOPOC_OLDEST_NATS_SERVER does not name the oldest supported nats-server; .ci/run installs it")
	}
	return Release{program}
}

// EachRelease runs a test against the embedded and the oldest server, in parallel.
func EachRelease(t *testing.T, test func(t *testing.T, r Release)) {
	t.Run("embedded", func(t *testing.T) { t.Parallel(); test(t, Release{}) })
	t.Run("oldest", func(t *testing.T) { t.Parallel(); test(t, Oldest(t)) })
}

// Server is [Server] of this release. config is lines of a configuration file,
// which must bind any further listener to loopback.
func (r Release) Server(t testing.TB, config ...string) *Node {
	t.Helper()
	return r.node(t, config).started()
}

// Cluster is [Cluster] of this release, with config as for [Release.Server].
func (r Release) Cluster(t testing.TB, config ...string) Nodes {
	t.Helper()
	return join(t, func() *Node { return r.node(t, config) })
}

func (r Release) node(t testing.TB, config []string) *Node {
	t.Helper()
	n := newNode(t, nil)
	text := strings.Join(config, "\n") + "\n"
	if r.program != "" {
		n.process = &process{program: r.program, config: text, dir: t.TempDir(), monitor: freePort(t)}
		t.Cleanup(n.Kill) // before that folder is removed
	} else if len(config) > 0 {
		if err := n.options.ProcessConfigString(text); err != nil {
			t.Fatal(err)
		}
	}
	return n
}
