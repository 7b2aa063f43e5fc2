package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

const prefix = "job.1"

type delivery struct {
	from    int
	message []byte
}

// An end is a transport whose callbacks write to channels.
type end struct {
	*Transport
	received chan delivery
	broken   chan error
}

func openEnd(t *testing.T, nc *nats.Conn, worker, workers int, beat time.Duration) *end {
	t.Helper()
	e := &end{received: make(chan delivery, 1000), broken: make(chan error, 1)}
	var err error
	e.Transport, err = open(nc, Config{
		Prefix: prefix, Worker: worker, Workers: workers,
		Deliver: func(from int, message []byte) { e.received <- delivery{from, message} },
		Broken:  func(err error) { e.broken <- err },
	}, beat)
	check(t, err)
	t.Cleanup(e.Close)
	return e
}

// pair returns two ends that have shaken hands.
func pair(t *testing.T, first, second *nats.Conn, beat time.Duration) (a, b *end) {
	t.Helper()
	a, b = openEnd(t, first, 0, 2, beat), openEnd(t, second, 1, 2, beat)
	check(t, errors.Join(a.Handshake(t.Context()), b.Handshake(t.Context())))
	return a, b
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error, text string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, want, text)
	}
}

func (e *end) next(t *testing.T) delivery {
	t.Helper()
	select {
	case d := <-e.received:
		return d
	case err := <-e.broken:
		t.Fatal(err)
		return delivery{}
	}
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func noise(size, from, to int) []byte {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(from), byte(to)}).Read(b)
	return b
}

// exchange has every worker send to every other. With no heartbeat to speak of,
// only prompt acknowledgements keep it going.
func exchange(t *testing.T, conns []*nats.Conn, sizes []int) {
	var ends []*end
	var senders sync.WaitGroup
	defer senders.Wait()
	for from, nc := range conns {
		e := openEnd(t, nc, from, len(conns), time.Hour)
		ends = append(ends, e)
		for p := range e.others {
			senders.Go(func() {
				for _, size := range sizes {
					if err := e.Send(t.Context(), p.worker, noise(size, from, p.worker)); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	senders.Wait()
	for _, e := range ends {
		check(t, e.Flush(t.Context()))
	}
	for to, e := range ends {
		counts := make([]int, len(ends))
		for range len(sizes) * (len(ends) - 1) {
			d := e.next(t)
			if size := sizes[counts[d.from]]; !bytes.Equal(d.message, noise(size, d.from, to)) {
				t.Errorf("%d to %d: got other bytes (%d) for a message of %d", d.from, to, len(d.message), size)
			}
			counts[d.from]++
		}
	}
}

func TestMessagesOfAnySize(t *testing.T) {
	for _, limit := range []int{4 << 10, 1 << 20} {
		t.Run(fmt.Sprint("max_payload ", limit), func(t *testing.T) {
			node, piece := natstest.Server(t, natstest.MaxPayload(int32(limit))), min(maxPiece, limit-headerSize)
			exchange(t, []*nats.Conn{node.Connect(), node.Connect(), node.Connect()},
				[]int{0, 1, piece - 1, piece, piece + 1, 2 * piece, maxWindow + 1, 0, 7})
		})
	}
}

func TestAcrossACluster(t *testing.T) {
	nodes := natstest.Cluster(t)
	exchange(t, []*nats.Conn{nodes[0].Connect(), nodes[1].Connect(), nodes[2].Connect()}, []int{1, maxWindow + 1, 2})
}

func TestNothingIsSentBeforeTheHandshake(t *testing.T) {
	node := natstest.Server(t)
	a := openEnd(t, node.Connect(), 0, 2, heartbeat)
	wantError(t, a.Handshake(briefly(t)), context.DeadlineExceeded, "worker 1")
	wantError(t, a.Send(briefly(t), 1, []byte("early")), context.DeadlineExceeded, "")
	b := openEnd(t, node.Connect(), 1, 2, heartbeat)
	check(t, a.Send(t.Context(), 1, []byte("late")))
	if got := b.next(t).message; string(got) != "late" {
		t.Errorf("got %q", got)
	}
}

func TestTheWindowHoldsASenderBack(t *testing.T) {
	node := natstest.Server(t)
	nc := node.Connect()
	a, b := pair(t, nc, node.Connect(), heartbeat)
	b.delivering.Lock()
	err := a.Send(briefly(t), 1, make([]byte, 3*maxWindow))
	sent := nc.Stats().OutBytes
	b.delivering.Unlock()
	if wantError(t, err, context.DeadlineExceeded, ""); sent > maxWindow {
		t.Errorf("%d bytes went to a stalled worker", sent)
	}
	check(t, a.Send(t.Context(), 1, []byte("next")))
	if got := b.next(t).message; string(got) != "next" {
		t.Errorf("got %d bytes after a message that was given up", len(got))
	}
}

func TestWindowsShareOneBudget(t *testing.T) {
	for _, workers := range []int{2, 7, 8, 100, 12289} {
		tr, err := newTransport(Config{Workers: workers})
		if check(t, err); tr.window*uint64(workers-1) > 24<<20 || tr.window/4+packetOverhead >= tr.window/2 {
			t.Errorf("%d workers have windows of %d", workers, tr.window)
		}
	}
	for _, c := range []Config{{Workers: 12290}, {Worker: 2, Workers: 2}, {Worker: -1, Workers: 2}} {
		if _, err := newTransport(c); err == nil {
			t.Errorf("worker %d of %d was accepted", c.Worker, c.Workers)
		}
	}
}

func TestALostLastMessageIsNoticed(t *testing.T) {
	node := natstest.Server(t)
	proxy := natstest.Proxy(t, node.Addr())
	sender := node.Connect()
	a, b := pair(t, sender, natstest.Connect(t, proxy.URL()), heartbeat)
	proxy.Cut()
	check(t, a.Send(t.Context(), 1, []byte("lost")))
	check(t, sender.Flush())
	proxy.Restore()
	wantError(t, <-b.broken, ErrBroken, "from worker 0 were lost")
	wantError(t, b.Send(t.Context(), 0, nil), ErrBroken, "were lost")
}

func TestALostAcknowledgementIsRepeated(t *testing.T) {
	node := natstest.Server(t)
	proxy := natstest.Proxy(t, node.Addr())
	a, b := pair(t, natstest.Connect(t, proxy.URL()), node.Connect(), heartbeat)
	proxy.DropReplies()
	check(t, a.Send(t.Context(), 1, []byte("once")))
	b.next(t)
	wantError(t, a.Flush(briefly(t)), context.DeadlineExceeded, "worker 1")
	proxy.Restore()
	check(t, a.await(t.Context(), a.peers[1], func(s linkState) bool { return s.acked == s.published }))
}

func TestBreakage(t *testing.T) {
	for name, test := range map[string]struct {
		cause func(a, b *end)
		beat  time.Duration
		want  error
		text  string
	}{
		"silence":           {func(_, b *end) { b.Close() }, 20 * time.Millisecond, ErrBroken, "nothing has come from worker 1"},
		"closed connection": {func(a, _ *end) { a.nc.Close() }, heartbeat, ErrBroken, "connection closed"},
		"foreign message":   {func(_, b *end) { _ = b.nc.Publish(prefix+".0", make([]byte, 100)) }, heartbeat, ErrDamaged, "checksum"},
		"slow consumer": {func(a, b *end) {
			_ = a.sub.SetPendingLimits(-1, 1)
			b.sendStatus(b.peers[0], 0)
		}, heartbeat, ErrBroken, "read too slowly"},
	} {
		t.Run(name, func(t *testing.T) {
			node := natstest.Server(t)
			a, b := pair(t, node.Connect(), node.Connect(), test.beat)
			test.cause(a, b)
			wantError(t, <-a.broken, test.want, test.text)
		})
	}
}

func TestADeniedSubjectIsNamed(t *testing.T) {
	node := natstest.Server(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "u", Password: "p", Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Deny: []string{prefix + ".*"}},
		}}}
	})
	a := openEnd(t, node.Connect(nats.UserInfo("u", "p")), 0, 2, 20*time.Millisecond)
	wantError(t, a.Handshake(t.Context()), nats.ErrPermissionViolation, prefix+".*")
}

func TestCloseAcknowledges(t *testing.T) {
	node := natstest.Server(t)
	a, b := pair(t, node.Connect(), node.Connect(), time.Hour)
	check(t, a.Send(t.Context(), 1, []byte("last")))
	b.next(t)
	b.Close()
	check(t, a.Flush(t.Context()))

	check(t, a.Send(t.Context(), 1, []byte("too late")))
	wantError(t, a.Flush(t.Context()), ErrBroken, "worker 1 left")
	wantError(t, b.Send(t.Context(), 0, nil), ErrBroken, "has left")
	if len(b.received)+len(b.broken)+len(a.broken) > 0 || b.nc.NumSubscriptions() > 0 {
		t.Error("a transport is still at work after Close")
	}
}
