package timed

import (
	"context"
	"fmt"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// groupings implements the topology of that name. An event with the key "0" or "1" is a
// card for the task of that index.
type groupings struct {
	*job
	events input
}

func (g groupings) NewDealer(t *DealerTask) (topo.Spout, error) {
	return g.events.open(t.Task, func(e Event) {
		if e.Key != "0" && e.Key != "1" {
			t.Out.Event.Emit(e)
		} else if err := t.Out.Card.EmitDirect(t.Out.Card.Targets()[e.Key[0]-'0'], Card(e)); err != nil {
			g.t.Error(err)
		}
	})
}

type spread struct {
	*job
	index int
}

func (g groupings) NewSpread(t *SpreadTask) (SpreadBolt, error) { return spread{g.job, t.Index()}, nil }

func (s spread) OnEverywhere(_ context.Context, e Event) error {
	s.handled.note(fmt.Sprint("all ", s.index), e.Key, e.At)
	return nil
}

func (s spread) OnLowest(_ context.Context, e Event) error {
	s.handled.note(fmt.Sprint("global ", s.index), e.Key, e.At)
	return nil
}

func (s spread) OnAnywhere(_ context.Context, e Event) error {
	s.handled.note("shuffle", e.Key, e.At)
	return nil
}

func (g groupings) NewHands(t *HandsTask) (HandsBolt, error) {
	return HandsFunc(func(_ context.Context, c Card) error {
		g.downstream.note(fmt.Sprint("hand ", t.Index()), c.Key, c.At)
		return nil
	}), nil
}

func TestADirectStreamCarriesEventTimeToEveryTask(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewGroupings(groupings{j, q.blocking}))
		q.send(event("0", 12), event("0", 10), event("1", 20))
		j.downstream.want("hand 0 0@10", "hand 0 0@12")
		// A source has one watermark, for all of its streams.
		q.send(event("a", 30))
		j.downstream.want("hand 1 1@20")
		q.send(event("0", 24))
		j.wantFailure("dealer", "is late", "late(Card)")
	})
}

func TestEqualTimesGoByTheOrderOfTheInputs(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.launch(NewGroupings(groupings{j, list([]Event{event("b", 1), event("a", 1), event("c", 0)})}), topo.Parallelism("spread", 1))
		j.wantSuccess()
		j.handled.want("all 0 c@0", "global 0 c@0", "shuffle c@0", "all 0 b@1", "all 0 a@1", "global 0 b@1", "global 0 a@1", "shuffle b@1", "shuffle a@1")
	})
}

func TestHeldTuplesWithoutKeysFollowAChangeOfParallelism(t *testing.T) {
	for _, tasks := range []int{1, 2, 5} {
		t.Run(fmt.Sprint("2 to ", tasks), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.keepCheckpoints()
				q := newQueue()
				var want []string
				for i := range 12 {
					q.send(event(fmt.Sprint("k", i), i%5))
					name := fmt.Sprintf(" k%d@%d", i, i%5)
					want = append(want, "global 0"+name, "shuffle"+name)
					for task := range tasks {
						want = append(want, fmt.Sprint("all ", task, name))
					}
				}
				topology := NewGroupings(groupings{j, q.blocking})
				j.start(topology)
				j.wantPending("spread", 12*(2+2), 0)
				j.stop()

				j.start(topology, topo.Parallelism("spread", tasks))
				j.wantPending("spread", 12*(2+tasks), 0)
				close(q)
				j.wantSuccess()
				j.handled.wantInAnyOrder(want...)
			})
		})
	}
}

func TestHeldTuplesOfADirectInputRefuseAChangeOfParallelism(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		q := newQueue()
		q.send(event("1", 10), event("0", 11))
		topology := NewGroupings(groupings{j, q.blocking})
		j.start(topology)
		j.stop()

		j.launch(topology, topo.Parallelism("hands", 3))
		j.wantFailure("hands", "direct", "the parallelism must stay 2")

		j.start(topology)
		q.send(event("a", 20))
		j.downstream.wantInAnyOrder("hand 1 1@10", "hand 0 0@11")
		j.stop()

		// It holds none now.
		j.start(topology, topo.Parallelism("hands", 3))
		j.wantWatermark("hands", at(15))
	})
}
