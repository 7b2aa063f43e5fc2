package link

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTuplesArriveInOrderWithoutAFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handled atomic.Uint64
		s, outlets := newSink(1, func(n uint64, _ SenderID) {
			if want := handled.Add(1); n != want {
				t.Errorf("got tuple %d, want %d", n, want)
			}
		})
		defer s.start()()
		random, sent := rand.New(rand.NewPCG(1, 2)), uint64(0)
		for range 300 {
			for range 1 + random.IntN(1<<random.IntN(11)) {
				sent++
				outlets[0].Push(sent, 0)
			}
			time.Sleep(pollPeriod)
			if synctest.Wait(); handled.Load() != sent {
				t.Fatalf("%d of %d tuples were handled after one poll", handled.Load(), sent)
			}
			time.Sleep(time.Duration(random.IntN(4)) * pollPeriod)
		}
	})
}

func TestADraftArrivesOnlyOnceItIsPublished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got, want []uint64
		s, outlets := newSink(1, func(n uint64, _ SenderID) { got = append(got, n) })
		defer s.start()()
		out, published := &outlets[0], 0
		for n := range uint64(3000) {
			switch draft, number, ok := out.Draft(n); {
			case !ok:
				out.Push(n, 0)
			case *draft != n:
				t.Fatalf("the draft of %d is %d", n, *draft)
			case n%3 == 2:
				continue
			default:
				out.PublishDraft(number)
				out.Announce()
				published++
			}
			want = append(want, n)
		}
		time.Sleep(pollPeriod)
		if synctest.Wait(); published == 0 || !slices.Equal(got, want) {
			t.Errorf("after %d published drafts, the %d tuples that came are not the %d sent", published, len(got), len(want))
		}
	})
}

func TestAFullLinkBlocksItsSenderButNotABarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []string
		s, outlets := newSink(1, func(n uint64, _ SenderID) { events = append(events, fmt.Sprint(n)) })
		s.onBarrier = func(_ *ReceiverState, b Barrier) { events = append(events, fmt.Sprint("round", b.Round)) }
		out := &outlets[0]
		go func() {
			out.Push(1, 0)
			out.PlaceBarrier(Barrier{Round: 1})
			out.PlaceBarrier(Barrier{Round: 2}) // as after round 1 was abandoned
			out.Push(2, 0)
		}()
		time.Sleep(time.Second)
		want := Figures{Queued: FirstGrant, Fill: 1}
		if got, blocked := s.inbox.Links()[0].Figures(), out.sender.Blocked.Read(s.clock.Now()); got != want || blocked != time.Second {
			t.Errorf("%+v, blocked for %v", got, blocked)
		}
		stop := s.start()
		synctest.Wait()
		stop()
		if got := strings.Join(events, " "); got != "1 round2 2" || out.sender.Blocked.IsRunning() {
			t.Errorf("read %s", got)
		}
	})
}

func TestAnAbortReleasesTheSender(t *testing.T) {
	s, outlets := newSink(1, nil)
	close(s.aborted)
	for n := range uint64(10) {
		outlets[0].Push(n, 0)
	}
	if queued := s.inbox.Links()[0].Figures().Queued; queued != FirstGrant {
		t.Errorf("%d tuples are queued", queued)
	}
}

func TestASecondGoroutineIsKeptOutOfAnOutlet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, outlets := newSink(1, nil)
		out, caught := &outlets[0], 0
		out.sender.OnConcurrentUse = func() { caught++ }
		out.Push(1, 0)
		go out.Push(2, 0)
		synctest.Wait()
		out.PutInNextBatch(3)
		if close(s.aborted); caught != 1 {
			t.Errorf("caught %d times", caught)
		}
	})
}

func TestAlignment(t *testing.T) {
	var events []string
	s, outlets := newSink(2, func(n uint64, _ SenderID) { events = append(events, fmt.Sprint(n)) })
	var alignment Alignment
	s.onBarrier = func(r *ReceiverState, b Barrier) {
		if alignment.Arrive(r, b.Round) == len(outlets) {
			events = append(events, fmt.Sprint("round", b.Round))
			alignment.Release()
		}
	}
	a, b := &outlets[0], &outlets[1]
	for _, step := range []struct {
		send func()
		want string
	}{
		{func() { a.PlaceBarrier(Barrier{Round: 1}); a.Push(1, 0) }, ""},
		{func() { b.Push(2, 0) }, "2"},
		{func() { b.PlaceBarrier(Barrier{Round: 1}) }, "round1 1"},

		// Round 2 is overtaken on one link, and its barrier on the other no longer counts.
		{func() { a.PlaceBarrier(Barrier{Round: 3}) }, ""},
		{func() { b.PlaceBarrier(Barrier{Round: 2}) }, ""},
		{func() { b.PlaceBarrier(Barrier{Round: 4}) }, ""},
		{func() { a.PlaceBarrier(Barrier{Round: 4}) }, "round4"},
	} {
		events = nil
		step.send()
		s.readAll()
		if got := strings.Join(events, " "); got != step.want {
			t.Fatalf("in round %d, read %q, want %q", alignment.Round(), got, step.want)
		}
	}
}

func TestSignals(t *testing.T) {
	s, _ := newSink(1, nil)
	const first, second = FirstOwnSignal, FirstOwnSignal << 1
	for range 4 { // more often than the queue has room
		s.inbox.Raise(first | second)
	}
	if lowered, rest := s.inbox.Lower(first), s.inbox.Step(); lowered != first || rest != second || s.inbox.Interrupted() {
		t.Errorf("lowered %b, and then got %b", lowered, rest)
	}
	s.inbox.Raise(SignalAbort)
	if s.inbox.Step() != SignalAbort || !s.inbox.IsRaised(SignalAbort) {
		t.Error("an abort was lowered")
	}
}
