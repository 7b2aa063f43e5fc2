package link

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A listener passes on what a timed link carries.
type listener struct {
	onWatermark func(at, greatest int64)
	onOrigin    func(string)
}

func (l listener) OnWatermark(at, greatest int64) { l.onWatermark(at, greatest) }
func (l listener) OnOrigin(origin string)         { l.onOrigin(origin) }

func TestWatermarksAndOriginsKeepTheirPlaces(t *testing.T) { synctest.Test(t, checkPlaces) }

func checkPlaces(t *testing.T) {
	var events []string
	note := func(format string, n int64) { events = append(events, fmt.Sprintf(format, n)) }
	s, outlets := newSink(1, func(n uint64, _ SenderID) { note("tuple %d", int64(n)) })
	s.onBarrier = func(_ *ReceiverState, b Barrier) { note("barrier %d", int64(b.Round)) }
	out, slot := &outlets[0], new(WatermarkSlot)
	slot.Carry(&out.SenderState, listener{
		func(at, _ int64) { note("watermark %d", at) },
		func(origin string) { events = append(events, "from "+origin) },
	})

	out.SetOrigin("unused")
	out.SetOrigin("a")
	out.Push(1, 0)
	slot.Set(-5)
	out.PlaceBarrier(Barrier{Round: 1})
	slot.Set(7)
	out.SetOrigin("b")
	stop := s.start()
	time.Sleep(time.Second)
	out.Push(8, 0)
	time.Sleep(time.Second)
	stop()

	want := []string{"from a", "tuple 1", "watermark -5", "barrier 1", "watermark 7", "from b", "tuple 8"}
	if !slices.Equal(events, want) {
		t.Errorf("got  %q\nwant %q", events, want)
	}
}

func TestOneSlotWakesEveryReceiverAndThenLetsThemSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		observed := 0
		slot, heard := &WatermarkSlot{Observer: func() { observed++ }}, make(chan int64, 100)
		var sinks []*sink
		for range 3 {
			s, outlets := newSink(1, nil)
			slot.Carry(&outlets[0].SenderState, listener{onWatermark: func(at, greatest int64) { heard <- at + greatest }})
			sinks = append(sinks, s)
			defer s.start()()
		}
		slot.Greatest.Set(100)
		slot.Observe()
		for at := range int64(3) {
			slot.Set(at)
			if synctest.Wait(); len(heard) != len(sinks) {
				t.Fatalf("%d receivers have heard of watermark %d without a poll", len(heard), at)
			}
			for _, s := range sinks {
				if got := <-heard; got != at+100 {
					t.Errorf("heard %d, want %d", got, at+100)
				}
				time.Sleep(time.Second)
				if synctest.Wait(); s.inbox.timerSet {
					t.Error("a receiver polls a silent link")
				}
			}
		}
		if observed != 1 {
			t.Errorf("the observer was called %d times for one request", observed)
		}
	})
}

// Tuples are their own times. Each burst ends with a watermark alone, which its
// sender waits for, so one that is overlooked stalls the test.
func TestNoWatermarkIsOverlookedOrEarly(t *testing.T) {
	const senders, bursts, originTuples = 3, 200, 1000
	type received struct {
		watermark int64
		origin    string
		heard     chan int64
	}
	var links [senders]received
	s, outlets := newSink(senders, func(n uint64, from SenderID) {
		if l := &links[from]; int64(n) < l.watermark || l.origin != fmt.Sprint(n/originTuples) {
			t.Errorf("tuple %d came from %q after watermark %d", n, l.origin, l.watermark)
		}
	})
	s.onBarrier = func(_ *ReceiverState, b Barrier) {
		if got := links[b.Actions].watermark; got != int64(b.Checkpoint) {
			t.Errorf("the barrier at watermark %d came at %d", b.Checkpoint, got)
		}
	}
	var slots [senders]WatermarkSlot
	for i := range links {
		l := &links[i]
		l.heard = make(chan int64, 1)
		slots[i].Carry(&outlets[i].SenderState, listener{
			func(at, _ int64) {
				select {
				case <-l.heard:
				default:
				}
				l.watermark = at
				l.heard <- at
			},
			func(origin string) { l.origin = origin },
		})
	}
	defer s.start()()

	var running sync.WaitGroup
	for i := range outlets {
		running.Go(func() {
			random, out, slot := rand.New(rand.NewPCG(2, uint64(i))), &outlets[i], &slots[i]
			var now int64
			for range bursts {
				length := random.IntN(1 << random.IntN(12))
				for barrierAt := random.IntN(2*length + 1); length > 0; length-- {
					if now++; length == barrierAt {
						slot.Set(now)
						out.PlaceBarrier(Barrier{Checkpoint: uint64(now), Actions: uint8(i)})
					}
					out.SetOrigin(fmt.Sprint(now / originTuples))
					out.Push(uint64(now), 0)
					slot.Set(now)
				}
				now++
				slot.Set(now)
				for at := int64(0); at < now; {
					select {
					case at = <-links[i].heard:
					case <-time.After(time.Minute):
						t.Errorf("link %d stalled at watermark %d of %d", i, at, now)
						return
					}
				}
				for pause := time.Now().Add(time.Duration(random.IntN(4)) * pollPeriod / 2); time.Now().Before(pause); {
					runtime.Gosched()
				}
			}
		})
	}
	running.Wait()
}
