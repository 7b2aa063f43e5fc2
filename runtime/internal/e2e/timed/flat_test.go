package timed

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// flat implements the topology of that name. The key of each event is a number.
type flat struct {
	*job
	events input
	shift  func(Odd) Odd
}

func (f flat) NewMeter(t *MeterTask) (topo.Spout, error) {
	return f.events.open(t.Task, func(e Event) {
		if number, _ := strconv.ParseInt(e.Key, 10, 64); number%2 == 0 {
			t.Out.Even.Emit(Even{Number: number, At: e.At})
		} else {
			t.Out.Odd.Emit(Odd{Number: number, At: e.At})
		}
	})
}

func (f flat) NewShift(t *ShiftTask) (ShiftBolt, error) {
	return ShiftFunc(func(_ context.Context, o Odd) error {
		if f.shift != nil {
			o = f.shift(o)
		}
		t.Out.Odd.Emit(o)
		return nil
	}), nil
}

func (f flat) NewEvens(*EvensTask) (EvensBolt, error) {
	return EvensFunc(func(_ context.Context, e Even) error {
		f.handled.note("", fmt.Sprint(e.Number), e.At)
		return nil
	}), nil
}

func (f flat) NewOdds(*OddsTask) (OddsBolt, error) {
	return OddsFunc(func(_ context.Context, o Odd) error {
		f.downstream.note("", fmt.Sprint(o.Number), o.At)
		return nil
	}), nil
}

func (f flat) NewRejects(*RejectsTask) (RejectsBolt, error) { return f, nil }

func (f flat) OnLateEven(_ context.Context, l topo.Late[Even]) error {
	f.late.note("", fmt.Sprint(l.Tuple.Number), l.Tuple.At)
	return nil
}

func (f flat) OnLateOdd(_ context.Context, l topo.Late[Odd]) error {
	f.late.note("", fmt.Sprint(l.Tuple.Number), l.Tuple.At)
	return nil
}

// drawMeterTime gives a time near a second of the day before the origin: often a tie, often
// on either side of the lag, and now and then one that must not move the watermark.
func drawMeterTime(r *rand.Rand, second int) time.Time {
	if r.IntN(20) == 0 {
		return []time.Time{{}, at(2 * hour), at(0).AddDate(300, 0, 0), at(0).AddDate(-400, 0, 0)}[r.IntN(4)]
	}
	return at(second - day - r.IntN(8)).Add(-time.Duration(r.IntN(4) / 3))
}

func TestFlatTuplesAreJudgedAndOrderedAsAnyOthers(t *testing.T) {
	for _, partitions := range [][]string{{"p0"}, {"p0", "p1", "p2"}} {
		t.Run(fmt.Sprint("partitions=", len(partitions)), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				const runs, perRun = 3, 600
				j.keepCheckpoints()
				r, p := rand.New(rand.NewPCG(3, 4)), newTopic(partitions...)
				type sent struct {
					Event
					partition string
					number    int
				}
				var onTime []sent
				var late []string
				newest := map[string]time.Time{}
				for number := range runs * perRun {
					e := sent{Event{Key: fmt.Sprint(number), At: drawMeterTime(r, number/10)}, partitions[r.IntN(len(partitions))], number}
					p.send(e.partition, e.Event)
					switch before := newest[e.partition]; {
					case e.At.Year() != 1999 || e.At.Before(before.Add(-5*time.Second)):
						late = append(late, e.Key+"@"+show(e.At))
					case e.At.After(before):
						newest[e.partition] = e.At
						fallthrough
					default:
						onTime = append(onTime, e)
					}
					if (number+1)%perRun == 0 {
						j.start(NewFlat(flat{job: j, events: p.read}), topo.Parallelism("meter", 1+number/perRun%2))
						j.stop()
					}
				}
				p.end()
				j.launch(NewFlat(flat{job: j, events: p.read}))
				j.wantSuccess()

				j.late.wantInAnyOrder(late...)
				lines := func(parity int) (lines []string) {
					for _, e := range onTime {
						if e.number%2 == parity {
							lines = append(lines, e.Key+"@"+show(e.At))
						}
					}
					return lines
				}
				slices.SortStableFunc(onTime, func(a, b sent) int { return a.At.Compare(b.At) })
				j.downstream.want(lines(1)...)
				slices.SortStableFunc(onTime, func(a, b sent) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.partition, b.partition)) })
				j.handled.want(lines(0)...)
			})
		})
	}
}

// warmUp returns events of second 0 for the stream of a key. A new link's batches hold
// one tuple each, and the quick routes leave the first of a batch to the general one.
func warmUp(key string) []Event { return slices.Repeat([]Event{event(key, 0)}, 900) }

func TestFlatTuplesMoveTheWatermarkWhileTheSenderBlocks(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewFlat(flat{job: j, events: q.inOneCall}))
		q.send(warmUp("0")...)
		q.send(event("1", 0), event("2", 5))
		j.handled.want()
		q.send(event("4", 6))
		j.handled.want(slices.Repeat([]string{"0@0"}, len(warmUp("0")))...)
		j.downstream.want("1@0")
		for second := 7; second < 10; second++ {
			q.send(event("4", second))
			j.wantWatermark("odds", at(second-5))
		}
	})
}

func TestABoltCannotEmitAFlatTupleTooEarly(t *testing.T) {
	// Of the two warm-ups, at least one leaves the early tuple within a batch.
	for _, before := range [][]Event{nil, warmUp("1"), warmUp("1")[2:]} {
		t.Run(fmt.Sprint("after=", len(before)), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.launch(NewFlat(flat{job: j, events: list(slices.Concat(before, []Event{event("7", 3)})), shift: func(o Odd) Odd {
					if o.Number == 7 {
						o.At = o.At.Add(-time.Nanosecond)
					}
					return o
				}}))
				j.wantFailure("shift", "watermark lag 1ns")
			})
		})
	}
}

func TestABackfillOfFlatTuplesStaysSmall(t *testing.T) {
	scenario(t, func(t *testing.T, j *job) {
		p := newTopic("late")
		for n := range 2 * mostAhead {
			p.send("early", Event{Key: "0", At: nthEvent(n).At})
		}
		p.setDown("late")
		j.start(NewFlat(flat{job: j, events: p.read}), topo.Parallelism("meter", 2))
		pass(30 * time.Second)
		if held, _ := j.pending("evens"); held == 0 || held > mostAhead {
			t.Errorf("%d tuples are held while a partition cannot be read", held)
		}
	})
}
