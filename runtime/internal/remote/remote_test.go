package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/internal/wire"
	"github.com/topoc-dev/topoc/runtime/internal/link"
)

const linkID = 1

// A pair is two workers in one process, with a link of strings from the first to the second.
type pair struct {
	peers    [2]*Peer
	send     func(string)
	barriers *link.SenderState
	inbox    link.Inbox
	aborted  chan struct{}
	running  sync.WaitGroup
	cost     time.Duration // of handling a tuple

	mu     sync.Mutex
	events []string
}

type host struct {
	*pair
	other int
}

func (h host) Send(message []byte) {
	if err := h.peers[h.other].Receive(bytes.Clone(message)); err != nil {
		h.Fail(err)
	}
}

func (h host) OnControl(record []byte) error {
	h.note("control " + string(record))
	return nil
}

func (host) CanFollow(b link.Barrier) bool { return b.Actions == 0 }

func (p *pair) note(event string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, event)
}

func (p *pair) seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.events
}

func (p *pair) Fail(err error) {
	p.note(err.Error())
	p.peers[0].Abort()
	p.inbox.Raise(link.SignalAbort)
}

func (p *pair) FailWithPanic(value any) {
	if value != nil {
		p.Fail(fmt.Errorf("panic: %v", value))
	}
}

func (p *pair) Consume(tuples []string, _ link.SenderID) int {
	time.Sleep(p.cost)
	p.note(tuples[0])
	return 1
}

func (p *pair) OnBarrier(_ *link.ReceiverState, b link.Barrier) { p.note(fmt.Sprint("round", b.Round)) }
func (*pair) OnIdle()                                           {}
func (*pair) OnWake()                                           {}

func appendText(s string, b []byte) ([]byte, error) {
	switch s {
	case "error":
		return nil, errors.New("no")
	case "panic":
		panic("no")
	}
	return append(binary.AppendUvarint(b, uint64(len(s))), s...), nil
}

// newPair has the tuples encoded by the sender, or else by the peer's goroutine.
func newPair(bySender bool) *pair { return newTimedPair(bySender, nil) }

func newTimedPair(bySender bool, watermark *link.WatermarkSlot) *pair {
	p, clock := &pair{aborted: make(chan struct{})}, link.Clock{Start: time.Now()}
	p.peers = [2]*Peer{NewPeer(host{p, 1}), NewPeer(host{p, 0})}
	shape := link.Subscription{Senders: 1, Receivers: 1, TupleBytes: 16, HasPointers: true}.Shape()
	outgoing := Outgoing[string]{ID: linkID, Shape: shape, Sender: &link.Sender{Clock: clock, Aborted: p.aborted}, Append: appendText, Reporter: p, Watermark: watermark}
	if bySender {
		out := outgoing.JoinEncoding(p.peers[0])
		p.send, p.barriers = out.Push, out.SenderState()
	} else {
		out := new(link.Outlet[string])
		outgoing.Join(p.peers[0], out)
		p.send, p.barriers = func(s string) { out.Push(s, len(s)) }, &out.SenderState
	}
	decode := func(s *string, d *wire.Decoder) { *s = d.Text() }
	incoming := Incoming[string]{ID: linkID, Shape: shape, Decode: decode, Reporter: p}
	if watermark != nil {
		incoming.Time = p
	}
	incoming.Join(p.peers[1], &p.inbox, p)
	p.inbox.Open(p, clock)
	for _, peer := range p.peers {
		peer.Open(clock)
	}
	return p
}

func (p *pair) start(t *testing.T) {
	for _, peer := range p.peers {
		p.running.Go(peer.Run)
	}
	p.running.Go(func() {
		defer p.inbox.Close()
		for signals := link.Signal(0); signals == 0; {
			signals = p.inbox.Step()
		}
	})
	t.Cleanup(func() {
		close(p.aborted)
		p.peers[0].Abort()
		p.peers[1].Abort()
		p.inbox.Raise(link.SignalAbort)
		p.running.Wait()
	})
}

func eachEncoding(t *testing.T, test func(*testing.T, *pair)) {
	for name, bySender := range map[string]bool{"encoded by the sender": true, "encoded by the peer": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, newPair(bySender)) })
		})
	}
}

func TestTuplesAndBarriersKeepTheirOrder(t *testing.T) {
	eachEncoding(t, func(t *testing.T, p *pair) {
		p.start(t)
		var want []string
		for n := range 5000 {
			tuple := fmt.Sprint(n)
			if n%1000 == 500 {
				tuple += strings.Repeat(".", 3<<20) // more than a link holds
			}
			p.send(tuple)
			if want = append(want, tuple); n%1000 == 0 {
				p.barriers.PlaceBarrier(link.Barrier{Round: uint64(n)})
				want = append(want, fmt.Sprint("round", n))
				time.Sleep(time.Second) // a round ends before the next begins
			}
		}
		time.Sleep(time.Second)
		if got := p.seen(); strings.Join(got, " ") != strings.Join(want, " ") {
			t.Errorf("%d things arrived, which differ from the %d sent", len(got), len(want))
		}
		sent, _ := p.peers[0].Bytes()
		if _, received := p.peers[1].Bytes(); sent != received || sent < 15<<20 {
			t.Errorf("%d bytes sent, %d received", sent, received)
		}
	})
}

func TestASlowReceiverPacesTheSender(t *testing.T) {
	eachEncoding(t, func(t *testing.T, p *pair) {
		p.cost = 10 * time.Millisecond
		p.start(t)
		var sent atomic.Int64
		p.running.Go(func() {
			for range 100_000 {
				p.send("tuple")
				sent.Add(1)
			}
		})
		time.Sleep(20 * time.Second)
		// Each of the two stretches holds half a second of work.
		if handled := int64(len(p.seen())); handled < 1990 || sent.Load()-handled < 50 || sent.Load()-handled > 110 {
			t.Errorf("sent %d, handled %d", sent.Load(), handled)
		}
	})
}

func TestSerializerFailuresAreReported(t *testing.T) {
	for tuple, want := range map[string]string{"error": "serializing: no", "panic": "panic: no"} {
		eachEncoding(t, func(t *testing.T, p *pair) {
			p.start(t)
			p.send(tuple)
			if synctest.Wait(); fmt.Sprint(p.seen()) != "["+want+"]" {
				t.Errorf("got %q", p.seen())
			}
		})
	}
}

func TestCloseSendsWhatWasPosted(t *testing.T) {
	p := newPair(false)
	p.peers[0].PostControl([]byte("first"))
	p.peers[0].PostControl([]byte("last"))
	p.peers[0].Close()
	if p.peers[0].Run(); fmt.Sprint(p.seen()) != "[control first control last]" {
		t.Errorf("got %q", p.seen())
	}
}

func TestDamagedMessagesAreRefused(t *testing.T) {
	frame := func(id uint64, tuples int, data string) []byte {
		record := append(make([]byte, frameHeaderBytes), data...)
		putFrameHeader(record, id, tuples)
		return record
	}
	for want, message := range map[string][]byte{
		"unknown record 9":      {9},
		"unknown link 2":        frame(2, 1, "\x00"),
		"unknown link 1":        credit{link: linkID, tuples: 1, grant: 1}.append(nil), // it leads the other way
		"a count of 0 tuples":   frame(linkID, 0, ""),
		"a count of 65537":      frame(linkID, link.MaxTuples+1, ""),
		"unexpected end":        frame(linkID, 1, "\x01a")[:frameHeaderBytes+1],
		"an impossible barrier": appendBarrier(nil, linkID, link.Barrier{Actions: 1}),
	} {
		if err := newPair(false).peers[1].Receive(message); !errors.Is(err, ErrDamagedMessage) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v does not say %q", err, want)
		}
	}

	p := newPair(false)
	if err := p.peers[1].Receive(frame(linkID, 2, "\x01a")); err != nil {
		t.Fatal(err)
	}
	if p.inbox.Step(); !strings.HasPrefix(fmt.Sprint(p.seen()), "[damaged message") {
		t.Errorf("a frame with a tuple too few gave %q", p.seen())
	}
}
