package timed

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// windows implements the topology of that name. An event with the key "a=7" is a sample of a with the value 7.
type windows struct {
	*job
	single, shared input
	// emit replaces the Emit of a sample.
	emit func(t *SampleTask, s Sample)
	// prepare runs in the constructor of each task of sample.
	prepare func(t *SampleTask)
	// block replaces the note of each block.
	block func(t *TakeBlocksTask, b Block)
	// sorted sees each edge that an ordered input hands over.
	sorted func(t *SortEdgesTask, e Edge)
	// reminders, unless nil, gets the firings of a timer that blocks set.
	reminders *journal
}

func (w windows) NewSingle(t *SingleTask) (topo.Spout, error) {
	return w.single.open(t.Task, emitTo(t.Out.Event))
}

func (w windows) NewShared(t *SharedTask) (topo.Spout, error) {
	return w.shared.open(t.Task, emitTo(t.Out.Event))
}

func (w windows) NewSample(t *SampleTask) (SampleBolt, error) {
	if w.prepare != nil {
		w.prepare(t)
	}
	values := make([]int64, 1) // reused, as Emit allows
	return SampleFunc(func(_ context.Context, e Event) error {
		key, value, _ := strings.Cut(e.Key, "=")
		values[0], _ = strconv.ParseInt(value, 10, 64)
		if s := (Sample{Key: key, Values: values, At: e.At}); w.emit != nil {
			w.emit(t, s)
		} else {
			t.Out.Sample.Emit(s)
		}
		return nil
	}), nil
}

func (w windows) NewTakeBlocks(t *TakeBlocksTask) (TakeBlocksBolt, error) {
	return TakeBlocksFunc(func(_ context.Context, b Block) error {
		if w.block != nil {
			w.block(t, b)
		} else {
			w.handled.add("%s %s-%s: %d, total %d", b.Key, show(b.Start), show(b.End), b.Samples, b.Tally.Total)
		}
		return nil
	}), nil
}

// A reminder fires each second from a key's first block on.
type reminder struct {
	task  *RemindTask
	fired *journal
}

func (w windows) NewRemind(t *RemindTask) (RemindBolt, error) { return reminder{t, w.reminders}, nil }

func (r reminder) OnBlock(_ context.Context, b Block) error {
	if r.fired != nil {
		r.task.Timers.Again.Set(b.End)
	}
	return nil
}

func (r reminder) FireAgain(_ context.Context, _ string, at time.Time) error {
	r.fired.add("%s", show(at))
	r.task.Timers.Again.Set(at.Add(time.Second))
	return nil
}

func (w windows) NewSortEdges(t *SortEdgesTask) (SortEdgesBolt, error) {
	return SortEdgesFunc(func(_ context.Context, e Edge) error {
		if w.sorted != nil {
			w.sorted(t, e)
		}
		return nil
	}), nil
}

func (w windows) NewResults(*ResultsTask) (ResultsBolt, error) { return w, nil }

func (w windows) OnBurst(_ context.Context, b Burst) error {
	w.handled.add("%s %s-%s: %d", b.Key, show(b.Start), show(b.End), b.Events)
	return nil
}

func (w windows) OnEdge(_ context.Context, e Edge) error {
	w.downstream.add("%s-%s: %v to %v", show(e.Start), show(e.End), e.Oldest.Values, e.Newest.Values)
	return nil
}

// deferring has the sample of the key "later" emitted by a continuation of background work.
func (w windows) deferring() windows {
	var async *topo.Async[Sample]
	w.prepare = func(t *SampleTask) { async = topo.NewAsync[Sample](t.Task, 1) }
	w.emit = func(t *SampleTask, s Sample) {
		if s.Key != "later" {
			t.Out.Sample.Emit(s)
			return
		}
		s.Values = slices.Clone(s.Values)
		async.Go(func(context.Context) (Sample, error) { return s, nil }, func(_ context.Context, s Sample) error {
			t.Out.Sample.Emit(s)
			return nil
		})
	}
	return w
}

// burst has enough events for a sender to start combining.
func burst(key string, seconds int) []Event { return slices.Repeat([]Event{event(key, seconds)}, 200) }

func (j *job) wantOpenWindows(window string, tuples uint64, open int) {
	j.t.Helper()
	settle()
	var gotTuples uint64
	var gotOpen int
	for _, task := range j.tasks(window) {
		gotTuples, gotOpen = gotTuples+task.In, gotOpen+task.Windows
	}
	if gotTuples != tuples || gotOpen != open {
		j.t.Fatalf("%s has taken %d tuples and has %d open windows, want %d and %d", window, gotTuples, gotOpen, tuples, open)
	}
}

func TestCombinedTuplesCloseWithTheWatermarkThoughNextNeverReturns(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		single, shared := newQueue(), newQueue()
		j.start(NewWindows(windows{job: j, single: single.inOneCall, shared: shared.inOneCall}))
		shared.send(burst("a=1", 9)...)
		shared.send(event("b=1", 14))
		j.handled.want()
		shared.send(event("b=1", 15))
		j.handled.want("a 0-10: 200, total 200")

		single.send(burst("a", 9)...)
		single.send(event("late", 3), event("b", 24))
		j.handled.want()
		single.send(event("b", 25))
		j.handled.want("a 9-19: 200")
		wantEqual(j.t, "the late tuples", j.task("single").Late, 1)
	})
}

func TestASessionGoesOnIntoASliceThatIsStillInItsSender(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewWindows(windows{job: j, single: q.inOneCall}))
		q.send(burst("a", 1)...)
		// The tuple at 11 comes after one that would not have kept the session open.
		q.send(event("gone", 1), event("a", 13), event("a", 11), event("b", 17))
		j.handled.want("gone 1-11: 1")
		close(q)
		j.handled.wantInAnyOrder("a 1-23: 202", "b 17-27: 1")
	})
}

func TestTheFiguresOfAWindowCountCombinedTuples(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewWindows(windows{job: j, shared: q.polling}))
		q.send(slices.Concat(burst("a", 1), burst("b", 2), burst("b", 12))...)
		j.wantOpenWindows("blocks", 600, 3)
		q.send(event("c", 100))
		j.wantOpenWindows("blocks", 601, 1)
		j.wantOpenWindows("edges", 601, 1)
	})
}

func TestASenderCombinesOnlyWhileKeysRepeat(t *testing.T) {
	for name, test := range map[string]struct {
		keys   int
		merges int64
	}{"few keys": {keys: 100, merges: 1}, "keys that come once": {keys: 33_000}} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, j *job) {
				events := []Event{event("hot", 0)}
				for i := range test.keys {
					events = append(events, event(strconv.Itoa(i), 0))
				}
				var hot Block
				j.launch(NewWindows(windows{job: j, shared: list(append(events, burst("hot", 0)...)), block: func(_ *TakeBlocksTask, b Block) {
					if b.Key == "hot" {
						hot = b
					}
				}}))
				j.wantSuccess()
				wantEqual(t, "the hot key's tuples and merges", [2]int64{hot.Samples, hot.Tally.Merges}, [2]int64{201, test.merges})
			})
		})
	}
}

func TestEmitReturnsTheTaskThatGetsACombinedTuple(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		var events []Event
		for i := range 300 {
			events = append(events, event(strconv.Itoa(i/3), 0))
		}
		j.launch(NewWindows(windows{
			job: j, shared: list(events),
			emit:  func(t *SampleTask, s Sample) { j.late.add("%s %d", s.Key, t.Out.Sample.Emit(s)) },
			block: func(t *TakeBlocksTask, b Block) { j.handled.add("%s [%d %d]", b.Key, t.Source(), t.Tasks("edges")[0]) },
		}))
		j.wantSuccess()
		j.handled.wantInAnyOrder(slices.Compact(j.late.take())...)
	})
}

func TestEqualTimesKeepTheirOrderThroughCombiningAndARescale(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		p, value := newTopic("p0", "p1"), 1000
		send := func(partition string, count int) {
			for range count {
				value--
				p.send(partition, event(fmt.Sprint("a=", value), 5))
			}
			settle()
		}
		j.keepCheckpoints()
		app := windows{job: j, shared: p.read}
		j.start(NewWindows(app))
		send("p1", 200)
		send("p0", 200)
		j.stop()
		j.start(NewWindows(app), j.flags("-parallelism=shared=2", "-parallelism=blocks=2"))
		send("p1", 100)
		send("p1", 1)
		send("p0", 99)
		p.end()
		j.wantSuccess()
		j.downstream.want("-10-10: [799] to [499]", "0-20: [799] to [499]")
		j.handled.want("a 0-10: 600, total 419700")
	})
}

func TestEqualTimesKeepTheirOrderAroundATupleThatHasNoSplit(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewWindows(windows{job: j, shared: q.blocking}.deferring()))
		q.send(slices.Concat([]Event{event("a=1", 5)}, burst("a=2", 7), []Event{event("later=3", 6)})...)
		pass(10 * time.Millisecond) // less than a round of combining
		q.send(event("a=4", 7))
		close(q)
		j.wantSuccess()
		j.downstream.want("-10-10: [1] to [4]", "0-20: [1] to [4]")
	})
}

func TestTheLastResultsOfASlidingWindowDoNotPileUpInAnOrderedInput(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.launch(NewWindows(windows{job: j, shared: list([]Event{event("a", 5)}), sorted: func(t *SortEdgesTask, e Edge) {
			j.late.add("%s, before the next result: %t", show(e.End), t.Watermark().Before(at(20)))
		}}))
		j.wantSuccess()
		j.late.want("10, before the next result: true", "20, before the next result: false")
	})
}

func TestATimerDoesNotRepeatWhileAWindowClosesPastTheEndOfTheInput(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		slowly := func(*TakeBlocksTask, Block) { time.Sleep(time.Second) }
		j.launch(NewWindows(windows{job: j, shared: list([]Event{event("a", 9), event("a", 12)}), block: slowly, reminders: &j.late}))
		j.wantSuccess()
		j.late.want("10", "11", "12", "13")
	})
}

func TestAPanicInAFoldIsNoFailureOfTheContinuationThatEmits(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		j.launch(NewWindows(windows{job: j, shared: list(append(burst("a", 0), event("later=-1", 0)))}.deferring()))
		j.wantFailure("combining Sample for window blocks", "a negative value")
		wantEqual(t, "the log of skipped tuples", strings.Join(j.logs.with("skipped"), ""), "")
	})
}

func TestAPanicInAFoldEndsTheRunWhateverTheSenderDoes(t *testing.T) {
	recovering := func(t *SampleTask, s Sample) {
		defer func() { _ = recover() }()
		t.Out.Sample.Emit(s)
	}
	for name, test := range map[string]struct {
		before []Event
		emit   func(*SampleTask, Sample)
		words  []string
	}{
		"in the window":           {words: []string{"window blocks", "a negative value"}},
		"in a sender that skips":  {before: burst("a", 0), words: []string{"combining Sample for window blocks", "a negative value"}},
		"in one that recovers it": {before: burst("a", 0), emit: recovering, words: []string{"window blocks", "recovered from a panic"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.launch(NewWindows(windows{job: j, shared: list(append(test.before, event("a=-1", 0))), emit: test.emit}))
				j.wantFailure(test.words...)
				j.handled.want()
			})
		})
	}
}
