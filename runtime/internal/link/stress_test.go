//go:build !race

package link

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Race builds have another Counter. These tests put the real one on real cores,
// where a compiler or a processor that reordered its stores would show.

func TestCounterPublishesWhatWasStoredBefore(t *testing.T) {
	const rounds, slots = 200, 1 << 16
	values := make([]uint64, slots)
	for round := range uint64(rounds) {
		var c Counter
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := range values {
				values[i] = round + 1
				c.Set(c.Own() + 1)
			}
		})
		for seen := uint64(0); seen < slots; {
			switch n := c.Load(); {
			case n < seen:
				t.Fatalf("the count went back from %d to %d", seen, n)
			case n == seen:
				runtime.Gosched()
			case values[n-1] != round+1:
				t.Fatalf("the count %d was seen before its value", n)
			default:
				seen = n
			}
		}
		writer.Wait()
	}
}

// Each sender stops dead after a burst, and waits until all of it is handled. So
// a wake-up that is lost between the count and the request stalls the test.
func TestNoTupleIsOverlookedOrReadEarly(t *testing.T) {
	const senders, bursts = 4, 600
	var handled [senders]atomic.Uint64
	caughtUp := [senders]chan struct{}{}
	const last = 1 << 63 // of its burst
	s, outlets := newSink(senders, func(n uint64, from SenderID) {
		if want := handled[from].Add(1); n&^last != want {
			t.Errorf("link %d brought tuple %d, want %d", from, n&^last, want)
		}
		if n&last != 0 {
			caughtUp[from] <- struct{}{}
		}
	})
	s.onBarrier = func(r *ReceiverState, b Barrier) {
		if r.read != b.Round {
			t.Errorf("the barrier after tuple %d came after %d", b.Round, r.read)
		}
	}
	for i := range caughtUp {
		caughtUp[i] = make(chan struct{}, 1)
	}
	defer s.start()()

	var running sync.WaitGroup
	for i := range outlets {
		running.Go(func() {
			random, out, sent := rand.New(rand.NewPCG(1, uint64(i))), &outlets[i], uint64(0)
			for range bursts {
				length := 1 + random.IntN(1<<random.IntN(15))
				for barrierAt := random.IntN(8 * length); length > 0; length-- {
					if length == barrierAt {
						out.PlaceBarrier(Barrier{Round: sent})
					}
					if sent++; length > 1 {
						out.Push(sent, 0)
					} else {
						out.Push(sent|last, 0)
					}
				}
				select {
				case <-caughtUp[i]:
				case <-time.After(time.Minute):
					t.Errorf("link %d stalled with %d of %d tuples handled", i, handled[i].Load(), sent)
					return
				}
				// Come back about when the receiver stops watching the link.
				for pause := time.Now().Add(time.Duration(random.IntN(4)) * pollPeriod / 2); time.Now().Before(pause); {
					runtime.Gosched()
				}
			}
		})
	}
	running.Wait()
}
