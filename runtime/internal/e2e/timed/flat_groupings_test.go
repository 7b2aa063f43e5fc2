package timed

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// flatGroupings implements the topology of that name. Each of its bolts has three tasks.
type flatGroupings struct {
	readings        iter.Seq[Keyed]
	forward, gather *[3]arrivals
}

// arrivals is what one task has got.
type arrivals struct {
	keys     []int64
	has      [100]bool // by key
	shuffled int
	forward  *ForwardTask // nil in a task of gather
}

func (g flatGroupings) NewGauge(t *GaugeTask) (topo.Spout, error) {
	return topo.SpoutFunc(func(context.Context) error {
		for reading := range g.readings {
			t.Out.Keyed.Emit(reading)
			t.Out.Shuffled.Emit(Shuffled(reading))
		}
		return topo.ErrDone
	}), nil
}

func (g flatGroupings) NewForward(t *ForwardTask) (ForwardBolt, error) {
	g.forward[t.Index()].forward = t
	return &g.forward[t.Index()], nil
}

func (g flatGroupings) NewGather(t *GatherTask) (GatherBolt, error) { return &g.gather[t.Index()], nil }

// delay makes some tuples later than the one being handled, which takes them off the quick route.
func delay(key int64) time.Duration { return time.Duration(key % 4 / 3) }

func (a *arrivals) OnKeyed(_ context.Context, k Keyed) error {
	a.keys, a.has[k.Key] = append(a.keys, k.Key), true
	if a.forward != nil {
		a.forward.Out.Keyed.Emit(Keyed{Key: k.Key, At: k.At.Add(delay(k.Key))})
	}
	return nil
}

func (a *arrivals) OnShuffled(_ context.Context, s Shuffled) error {
	if a.shuffled++; a.forward != nil {
		a.forward.Out.Shuffled.Emit(Shuffled{Key: s.Key, At: s.At.Add(delay(s.Key))})
	}
	return nil
}

func TestFlatTuplesKeepTheirGroupingsAmongLateOnes(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		g := flatGroupings{forward: new([3]arrivals), gather: new([3]arrivals)}
		var readings []Keyed
		r, want := rand.New(rand.NewPCG(5, 6)), []int64{}
		for second := range 12_000 {
			reading := Keyed{Key: r.Int64N(100), At: at(second)}
			if second > 0 && r.IntN(5) == 0 {
				reading.At = at(-1)
			} else {
				want = append(want, reading.Key)
			}
			readings = append(readings, reading)
		}
		g.readings = slices.Values(readings)
		j.launch(NewFlatGroupings(g))
		j.wantSuccess()

		onTime := len(want)
		for _, bolt := range []struct {
			name    string
			tasks   *[3]arrivals
			senders int
		}{{"forward", g.forward, 1}, {"gather", g.gather, 3}} {
			var counts []int
			keyed := 0
			for i, task := range bolt.tasks {
				counts, keyed = append(counts, task.shuffled), keyed+len(task.keys)
				ofItsKeys := slices.DeleteFunc(slices.Clone(want), func(key int64) bool { return !task.has[key] })
				if len(task.keys) == 0 || !slices.Equal(task.keys, ofItsKeys) {
					t.Errorf("task %d of %s did not get all the on-time tuples of some keys, in order", i, bolt.name)
				}
			}
			wantEqual(t, "keyed tuples of "+bolt.name, keyed, onTime)
			if counts[0]+counts[1]+counts[2] != onTime || slices.Max(counts)-slices.Min(counts) > bolt.senders {
				t.Errorf("the tasks of %s got %v, which are not even shares of %d", bolt.name, counts, onTime)
			}
		}
		if j.workers == 1 { // or the run ends before the figures are gathered
			wantEqual(t, "tuples that gauge emitted", j.task("gauge").Out, uint64(2*onTime))
			forwarded := j.tasks("forward")
			wantEqual(t, "tuples that forward emitted", forwarded[0].Out+forwarded[1].Out+forwarded[2].Out, uint64(2*onTime))
		}
	})
}

func TestAFlatTupleThatMovesNoWatermarkWakesItsReceiver(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		g := flatGroupings{forward: new([3]arrivals), gather: new([3]arrivals)}
		g.readings = func(emit func(Keyed) bool) {
			const warm = 3000 // see warmUp
			for sent := 1; sent < warm+10 && emit(Keyed{At: at(0)}); sent++ {
				if sent >= warm {
					settle()
					if got := len(g.gather[0].keys) + len(g.gather[1].keys) + len(g.gather[2].keys); got != sent {
						t.Errorf("%d of %d tuples have arrived", got, sent)
					}
				}
			}
		}
		j.launch(NewFlatGroupings(g))
		j.wantSuccess()
	})
}
