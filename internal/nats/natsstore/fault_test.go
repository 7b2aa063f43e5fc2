package natsstore

import (
	"bytes"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func wantFatal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a lasting error with %q", err, text)
	}
}

func TestAnOutageIsNotDamage(t *testing.T) {
	proxy := natstest.Proxy(t, natstest.Server(t).Addr())
	b := openBucket(t, natstest.Connect(t, proxy.URL()), 1)
	s := begin(t, b, 1)
	m := save(t, s, 1, "one")
	for _, outage := range []func(){proxy.DropReplies, proxy.Cut} {
		b.limits = impatient
		outage()
		_, loadErr := checkpoint.Load(t.Context(), s, m)
		_, _, latestErr := checkpoint.Latest(t.Context(), s, quiet)
		for _, err := range []error{loadErr, latestErr, s.Commit(t.Context(), 2, []byte("m"))} {
			if !errors.Is(err, ErrUnavailable) || isDamage(err) {
				t.Errorf("got %v, want only %v", err, ErrUnavailable)
			}
		}
		proxy.Restore()
		b.patience = time.Minute
		wantLatest(t, s, 1, "one")
	}
}

// A tripwire is a dialer. Of the writes that contain text it lets skip pass, and
// calls before ahead of the next.
type tripwire struct {
	text   string
	skip   int64
	before func()
	count  atomic.Int64
}

func (w *tripwire) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	if err != nil {
		return nil, err
	}
	return wiredConn{conn, w}, nil
}

type wiredConn struct {
	net.Conn
	wire *tripwire
}

func (c wiredConn) Write(p []byte) (int, error) {
	if w := c.wire; bytes.Contains(p, []byte(w.text)) && w.count.Add(1) == w.skip+1 {
		w.before()
	}
	return c.Conn.Write(p)
}

func TestALostReplyToACommit(t *testing.T) {
	node := natstest.Server(t)
	proxy := natstest.Proxy(t, node.Addr())
	wire := &tripwire{text: `"manifest":`, before: proxy.DropReplies}
	b := openBucket(t, natstest.Connect(t, proxy.URL(), nats.SetCustomDialer(wire)), 1)
	b.limits = limits{timeout: time.Second, patience: time.Minute}
	s := begin(t, b, 1)
	m := prepare(t, s, 1, []byte("one"))
	done := make(chan error)
	go func() { done <- checkpoint.Commit(t.Context(), s, m) }()

	// The commit lands unheard, and a newer epoch starts from it.
	other := openBucket(t, node.Connect(), 1)
	for landed := false; !landed; time.Sleep(time.Millisecond) {
		p, err := other.read(t.Context())
		check(t, err)
		landed = len(p.Checkpoints) > 0
	}
	next := begin(t, other, 2)
	proxy.Restore()
	check(t, <-done)
	wantComplete(t, next, 1)
	wantLatest(t, next, 1, "one")
}

func TestTheLeaderDiesDuringAWrite(t *testing.T) {
	t.Parallel()
	nodes := natstest.Cluster(t)
	b := openBucket(t, nodes.Connect(), 3)
	leader := nodes.StreamLeader("OBJ_" + b.objectBucket())
	survivor := nodes[0]
	if survivor == leader {
		survivor = nodes[1]
	}
	wire := &tripwire{text: "-part-0-", skip: 20, before: leader.Kill}
	b = openBucket(t, survivor.Connect(nats.SetCustomDialer(wire)), 3)
	b.patience = time.Minute
	s, state := begin(t, b, 1), string(noise(6<<20))
	save(t, s, 1, state)
	if leader.Running() != nil {
		t.Fatal("the write ended before the kill")
	}
	wantLatest(t, s, 1, state)

	// The node that comes back is behind.
	leader.Restart()
	wantLatest(t, begin(t, openBucket(t, leader.Connect(), 3), 2), 1, state)
}

func TestADeniedPermissionIsFatal(t *testing.T) {
	node := natstest.Server(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "u", Password: "p", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Deny: []string{"$O.>"}},
		}}}
	})
	b := openBucket(t, node.Connect(nats.UserInfo("u", "p")), 1)
	s := begin(t, b, 1)
	b.timeout = 500 * time.Millisecond
	_, err := s.PutPart(t.Context(), 1, 0, [][]byte{{1}})
	wantFatal(t, err, "Permissions Violation")
}
