package timed

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

const (
	backfillEvents = 200_000
	// mostAhead allows for the "some tens of thousands of tuples" that a task may be ahead.
	mostAhead = 70_000
)

func nthEvent(n int) Event {
	return Event{Key: "a", At: at(-day).Add(time.Duration(n) * 10 * time.Millisecond)}
}

// A backfill is a plain Next with a long input. It goes on where it was after a stop.
type backfill struct {
	emitted atomic.Int64
	// pause comes after each thousand events.
	pause time.Duration
}

func (b *backfill) read(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		n := int(b.emitted.Load())
		if n == backfillEvents {
			return topo.ErrDone
		}
		if n%1000 == 999 && b.pause > 0 {
			time.Sleep(b.pause)
		}
		emit(nthEvent(n))
		b.emitted.Add(1)
		return nil
	}), nil
}

// trickle is an input that is always at work, and gets nowhere until it is told to end.
func trickle(end *atomic.Bool) input {
	return func(_ *topo.Task, emit func(Event)) (topo.Spout, error) {
		return topo.SpoutFunc(func(context.Context) error {
			if time.Sleep(20 * time.Millisecond); end.Load() {
				return topo.ErrDone
			}
			emit(Event{Key: "trickle", At: at(-day)})
			return nil
		}), nil
	}
}

// A census counts the events of backfills, and fails the test if they are out of order.
type census struct {
	t      *testing.T
	count  int
	newest time.Time
}

func (c *census) watch(_ *WatchTask, e Event) {
	if e.At.Before(c.newest) && !c.t.Failed() {
		c.t.Errorf("%s came after %s", show(e.At), show(c.newest))
	}
	if c.newest = e.At; e.Key == "a" {
		c.count++
	}
}

func (j *job) wantWaiting(spout string, b *backfill) {
	j.t.Helper()
	if waiting, emitted := j.task(spout).Waiting, b.emitted.Load(); !waiting || emitted < 10_000 || emitted > mostAhead {
		j.t.Fatalf("%s has emitted %d tuples (waiting: %t), want it to wait after some tens of thousands", spout, emitted, waiting)
	}
}

func TestASpoutFarAheadWaitsYetTakesBarriersAndStops(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		j.keepCheckpoints()
		var fast backfill
		var end atomic.Bool
		c := census{t: t}
		topology := NewSources(sources{job: j, plain: fast.read, strict: trickle(&end), watch: c.watch})
		j.start(topology, j.flags("-checkpoint-interval=1s"))
		j.wantWaiting("plain", &fast)
		emitted, completed := fast.emitted.Load(), j.monitor.Stats().Checkpoints.Completed
		pass(3 * time.Second)
		if j.monitor.Stats().Checkpoints.Completed < completed+2 {
			t.Fatal("checkpoints do not complete while a spout waits")
		}
		wantEqual(t, "the slowest spout waits", j.task("strict").Waiting, false)
		j.stop()
		wantEqual(t, "tuples emitted", fast.emitted.Load(), emitted)

		end.Store(true)
		j.launch(topology)
		j.wantSuccess()
		wantEqual(t, "tuples handled", c.count, backfillEvents)
	})
}

func TestASilentNextWithoutIdleIsNotWaitedFor(t *testing.T) {
	for name, silent := range map[string]func(queue) input{
		"blocking": func(q queue) input { return q.blocking },
		"ErrIdle":  func(q queue) input { return q.polling },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				var fast backfill
				j.start(NewSources(sources{job: j, plain: fast.read, strict: silent(newQueue()), watch: j.ignoreAll}))
				wantEqual(t, "tuples emitted", fast.emitted.Load(), backfillEvents)
				j.wantPending("watch", backfillEvents, 0)
			})
		})
	}
}

func (*job) ignoreAll(*WatchTask, Event) {}

func TestASilentNextWithIdleIsWaitedForUntilItIsIdle(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		var fast backfill
		c := census{t: t}
		j.start(NewSources(sources{job: j, plain: fast.read, idling: newQueue().polling, watch: c.watch}))
		pass(50 * time.Second)
		j.wantWaiting("plain", &fast)
		pass(30 * time.Second)
		j.stop()
		wantEqual(t, "tuples handled", c.count, backfillEvents)
	})
}

// mostHeld follows a run to its end, and returns the most tuples that watch held.
func (j *job) mostHeld() (most int) {
	j.t.Helper()
	for range 10_000 {
		select {
		case <-j.done:
			j.wantSuccess()
			return most
		case <-time.After(5 * time.Millisecond):
			held, _ := j.pending("watch")
			most = max(most, held)
		}
	}
	j.t.Fatal("the backfill does not end")
	return 0
}

func TestABackfillFromTwoSpoutsStaysSmall(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		fast, slow, c := backfill{}, backfill{pause: 2 * time.Millisecond}, census{t: t}
		j.launch(NewSources(sources{job: j, plain: fast.read, strict: slow.read, watch: c.watch}))
		if most := j.mostHeld(); most < 10_000 || most > mostAhead {
			t.Errorf("%d tuples were held at once, want some tens of thousands", most)
		}
		wantEqual(t, "tuples handled", c.count, 2*backfillEvents)
	})
}

func TestABackfillFromPartitionsStaysSmall(t *testing.T) {
	for _, tasks := range []int{1, 2} {
		t.Run(fmt.Sprint("tasks=", tasks), func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				events := make([]Event, backfillEvents)
				for n := range events {
					events[n] = nthEvent(n)
				}
				p, c := newTopic("late"), census{t: t}
				p.send("early", events...)
				p.setDown("late")
				j.start(NewSources(sources{job: j, plain: p.read, watch: c.watch}), topo.Parallelism("plain", tasks))
				pass(30 * time.Second)
				if held, _ := j.pending("watch"); held == 0 || held > mostAhead {
					t.Fatalf("%d tuples are held while a partition cannot be read", held)
				}
				p.send("late", events[backfillEvents/2:]...)
				p.setDown("")
				p.end()
				j.wantSuccess()
				wantEqual(t, "tuples handled", c.count, backfillEvents*3/2)
				j.late.want()
			})
		})
	}
}
