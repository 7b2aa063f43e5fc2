package timed

import (
	"context"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// relays implements the topology of that name. A bolt does nothing but what its fields say.
type relays struct {
	*job
	events input
	// relay and backdate return the handlers of their events.
	relay    func(t *RelayTask) func(Event)
	backdate func(t *BackdateTask, e Event)
	// onCommand and onTick are for relay. An event with the key "command" is sent as one.
	onCommand, onTick func(t *RelayTask)
	// open adds to the constructor of feed.
	open func(t *FeedTask)
}

func (r relays) NewFeed(t *FeedTask) (topo.Spout, error) {
	if r.open != nil {
		r.open(t)
	}
	return r.events.open(t.Task, func(e Event) {
		if e.Key == "command" {
			t.Out.Command.Emit(Command{Key: e.Key})
		} else {
			t.Out.Event.Emit(e)
		}
	})
}

type relay struct {
	relays
	task    *RelayTask
	onEvent func(Event)
}

func (r relays) NewRelay(t *RelayTask) (RelayBolt, error) {
	bolt := relay{r, t, func(Event) {}}
	if r.relay != nil {
		bolt.onEvent = r.relay(t)
	}
	return bolt, nil
}

func (r relay) OnEvent(_ context.Context, e Event) error {
	r.onEvent(e)
	return nil
}

func (r relay) OnCommand(context.Context, Command) error {
	if r.onCommand != nil {
		r.onCommand(r.task)
	}
	return nil
}

func (r relay) Tick(context.Context, time.Time) error {
	if r.onTick != nil {
		r.onTick(r.task)
	}
	return nil
}

func (r relays) NewBackdate(t *BackdateTask) (BackdateBolt, error) {
	return BackdateFunc(func(_ context.Context, e Event) error {
		if r.backdate != nil {
			r.backdate(t, e)
		}
		return nil
	}), nil
}

func (r relays) NewSorter(*SorterTask) (SorterBolt, error) {
	return SorterFunc(func(_ context.Context, c Copy) error {
		r.handled.note("", c.Key, c.At)
		return nil
	}), nil
}

func relayShifted(by time.Duration) func(*RelayTask) func(Event) {
	return func(t *RelayTask) func(Event) {
		return func(e Event) { t.Out.Copy.Emit(Copy{Key: e.Key, At: e.At.Add(by)}) }
	}
}

func backdateBy(by time.Duration) func(*BackdateTask, Event) {
	return func(t *BackdateTask, e Event) { t.Out.Copy.Emit(Copy{Key: "old " + e.Key, At: e.At.Add(-by)}) }
}

func TestABoltThatEmitsTooEarlyIsToldTheCure(t *testing.T) {
	for name, c := range map[string]struct {
		app   relays
		words []string
	}{
		"with no lag":    {relays{relay: relayShifted(-90 * time.Second)}, []string{"Copy", "`watermark lag 1m30s` on the bolt relay"}},
		"beyond its lag": {relays{backdate: backdateBy(11 * time.Minute)}, []string{"Copy", "`watermark lag 11m0s` on the bolt backdate"}},
		"with no time": {relays{relay: func(t *RelayTask) func(Event) {
			return func(Event) { t.Out.Copy.Emit(Copy{}) }
		}}, []string{"relay", "its time is not set", "t.EventTime()"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				// It fails on the first tuple, though no watermark has passed that time.
				c.app.job, c.app.events = j, list([]Event{event("a", 0)})
				j.launch(NewRelays(c.app))
				j.wantFailure(c.words...)
				j.handled.want()
			})
		})
	}
}

func TestABoltCannotEmitATimedStreamWithoutAnEventTime(t *testing.T) {
	emit := func(t *RelayTask) { t.Out.Copy.Emit(Copy{Key: "a", At: at(year)}) }
	for name, app := range map[string]relays{
		"Tick":            {onTick: emit},
		"untimed handler": {onCommand: emit},
		"OnDrain": {relay: func(t *RelayTask) func(Event) {
			t.OnDrain(func(context.Context) error { emit(t); return nil })
			return func(Event) {}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				q := newQueue()
				app.job, app.events = j, q.blocking
				j.launch(NewRelays(app))
				q.send(event("a", 0))
				settle()
				q.send(event("command", 0))
				if name == "OnDrain" {
					close(q)
				}
				j.wantFailure("relay", "Copy", "no event time", "emit it from the handler of a timed input")
			})
		})
	}
	t.Run("clock timer", func(t *testing.T) {
		scenario(t, func(_ *testing.T, j *job) {
			q := newQueue()
			q.send(event("a", 0), event("b", 1))
			j.launch(NewTimers(timers{job: j, events: q.blocking, onEvent: setFlush(time.Minute), flush: alert}))
			j.wantFailure("alarm", "Alert", "no event time", "a clock timer")
		})
	})
}

func TestALagOnABoltAllowsEarlierTimesAndDelaysItsReceivers(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewRelays(relays{job: j, events: q.blocking, relay: relayShifted(0), backdate: backdateBy(10 * time.Minute)}))
		q.send(event("a", 1000), event("b", 1600))
		j.wantWatermark("backdate", at(1600))
		j.wantWatermark("sorter", at(1000))
		j.handled.want("old a@400")
		// Tuples that have no split go by their values.
		q.send(event("c", 1601))
		j.handled.want("a@1000", "old b@1000")
	})
}

func TestBackgroundWorkHoldsBackTheWatermarkThatABoltSends(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q, release := newQueue(), make(chan struct{})
		j.start(NewRelays(relays{job: j, events: q.blocking, relay: func(t *RelayTask) func(Event) {
			async := topo.NewAsync[string](t.Task, 8)
			return func(e Event) {
				async.Go(func(ctx context.Context) (string, error) {
					if e.Key == "slow" {
						select {
						case <-release:
						case <-ctx.Done():
						}
					}
					return e.Key, nil
				}, func(_ context.Context, key string) error {
					t.Out.Copy.Emit(Copy{Key: key, At: t.EventTime()})
					return nil
				})
			}
		}}))
		q.send(event("a", 5), event("slow", 10), event("b", 20), event("c", hour))
		j.wantWatermark("relay", at(hour))
		j.wantWatermark("sorter", at(10))
		j.handled.want("a@5")
		close(release)
		j.handled.want("slow@10", "b@20")
	})
}

func TestASourceEmitsOnlyInTheOrderOfItsInput(t *testing.T) {
	const fault, cure = "from a hook or a continuation", "emit it from Next"
	t.Run("a spout's OnDrain", func(t *testing.T) {
		scenario(t, func(_ *testing.T, j *job) {
			j.launch(NewRelays(relays{job: j, events: list([]Event{event("a", 0)}), open: func(t *FeedTask) {
				t.OnDrain(func(context.Context) error {
					t.Out.Event.Emit(event("b", 1))
					return nil
				})
			}}))
			j.wantFailure("feed", fault, cure)
		})
	})
	for name, defers := range map[string]func(t *ParseTask, emit func()) (onLine func()){
		"a fused bolt's OnDrain": func(t *ParseTask, emit func()) func() {
			t.OnDrain(func(context.Context) error { emit(); return nil })
			return func() {}
		},
		"a fused bolt's OnCheckpoint": func(t *ParseTask, emit func()) func() {
			t.OnCheckpoint(func(context.Context, uint64) error { emit(); return nil })
			return func() {}
		},
		"a continuation": func(t *ParseTask, emit func()) func() {
			async := topo.NewAsync[int](t.Task, 1)
			return func() {
				async.Go(func(context.Context) (int, error) { return 0, nil }, func(context.Context, int) error { emit(); return nil })
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.keepCheckpoints()
				q := newQueue()
				q.send(event("a", 0), event("b", 1))
				j.launch(NewSources(sources{job: j, lines: q.blocking, parse: func(t *ParseTask) ParseFunc {
					onLine := defers(t, func() { t.Out.Event.Emit(event("c", 2)) })
					return func(_ context.Context, l Line) error {
						t.Out.Event.Emit(Event(l))
						onLine()
						return nil
					}
				}}), j.flags("-checkpoint-interval=1s"))
				pass(2 * time.Second)
				close(q)
				j.wantFailure("parse", fault, cure)
			})
		})
	}
}
