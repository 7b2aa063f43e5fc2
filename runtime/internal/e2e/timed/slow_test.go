package timed

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A brake makes calls take 50 ms while it is on.
type brake struct{ atomic.Bool }

func (b *brake) apply() {
	if b.Load() {
		time.Sleep(50 * time.Millisecond)
	}
}

func (b *brake) react(*AlarmTask, string, time.Time) error {
	b.apply()
	return nil
}

// backlogKeys is enough for most of a minute of slow calls in each of two tasks.
const backlogKeys = 2000

// crowd returns a topic with an event for each key, all before 100 s, and then one far later.
func crowd() *topic {
	events := newTopic("p")
	for i := range backlogKeys {
		events.send("p", Event{Key: fmt.Sprint("k", i), At: at(0).Add(time.Duration(i/4) * 100 * time.Millisecond)})
	}
	events.send("p", event("last", hour))
	return events
}

// stopWhileSlow checks that checkpoints go on, and that a stop leaves work for the next run.
func (j *job) stopWhileSlow(b *brake, top *topo.Topology, options ...topo.Option) {
	j.t.Helper()
	b.Store(true)
	j.start(top, append(options, j.flags("-checkpoint-interval=1s"))...)
	pass(12 * time.Second)
	checkpoints, start := j.monitor.Stats().Checkpoints, time.Now()
	if j.stop(); checkpoints.Completed < 4 || checkpoints.Abandoned > 0 || time.Since(start) > 7*time.Second {
		j.t.Fatalf("the stop took %v, after %+v", time.Since(start), checkpoints)
	}
	b.Store(false)
}

// wantEachOnce checks how many lines start with a prefix, and that none of them is there twice.
func (j *journal) wantEachOnce(prefix string, want int) {
	j.t.Helper()
	lines := slices.DeleteFunc(j.with(), func(line string) bool { return !strings.HasPrefix(line, prefix) })
	slices.Sort(lines)
	wantEqual(j.t, "the number of lines, and of different ones", [2]int{len(lines), len(slices.Compact(lines))}, [2]int{want, want})
}

func TestALongRunOfSlowEventsGivesWayToCheckpoints(t *testing.T) {
	for name, slow := range map[string]func(*brake) timers{
		"ordered tuples": func(b *brake) timers { return timers{onEvent: both(b.react, alert)} },
		"timers":         func(b *brake) timers { return timers{onEvent: setFirst(time.Minute), first: both(b.react, alert)} },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				var b brake
				app, events := slow(&b), crowd()
				app.job, app.events = j, events.read
				j.keepCheckpoints()
				j.stopWhileSlow(&b, NewTimers(app), topo.Parallelism("alarm", 2))
				if n := len(j.downstream.with()); n == 0 || n >= backlogKeys {
					t.Fatalf("%d alerts came before the stop", n)
				}
				events.end()
				j.launch(NewTimers(app), topo.Parallelism("alarm", 3))
				j.wantSuccess()
				j.handled.wantEachOnce("k", backlogKeys)
				j.downstream.wantEachOnce("alert k", backlogKeys)
			})
		})
	}
}

func TestSlowClockTimersGiveWayToCheckpoints(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		var b brake
		events := crowd()
		app := timers{job: j, events: events.read, onEvent: setFlush(time.Second), flush: b.react}
		j.keepCheckpoints()
		j.stopWhileSlow(&b, NewTimers(app))
		events.end()
		j.launch(NewTimers(app))
		j.wantSuccess()
		j.handled.wantEachOnce("flush k", backlogKeys)
	})
}

func TestAWindowClosesPastASlowBoltThatIsFusedToIt(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		var b brake
		events := crowd()
		app := windows{job: j, shared: events.read, block: func(_ *TakeBlocksTask, block Block) {
			b.apply()
			j.handled.add("%s %s: %d", block.Key, show(block.Start), block.Samples)
		}}
		j.keepCheckpoints()
		j.stopWhileSlow(&b, NewWindows(app))
		if n := len(j.handled.with()); n >= backlogKeys {
			t.Fatalf("all %d blocks came before the stop", n)
		}
		events.end()
		j.launch(NewWindows(app), topo.Parallelism("blocks", 2))
		j.wantSuccess()
		j.handled.wantEachOnce("k", backlogKeys)
	})
}
