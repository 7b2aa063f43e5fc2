package timed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

var errRefused = errors.New("refused")

// detours implements the topology of that name. Its bolts inline and dealt give up
// on the key "bad", and pass the others on.
type detours struct {
	*job
	events       input
	inBackground bool
	brittle      func(Event) error
	patient      func(t *PatientTask) error
}

func (d detours) NewEntry(t *EntryTask) (topo.Spout, error) {
	return d.events.open(t.Task, emitTo(t.Out.Event))
}

func (d detours) NewInline(t *InlineTask) (InlineBolt, error) {
	return InlineFunc(d.passOn(t.Task, t.Out.Passed)), nil
}

func (d detours) NewDealt(t *DealtTask) (DealtBolt, error) {
	return DealtFunc(d.passOn(t.Task, t.Out.Passed)), nil
}

func (d detours) passOn(t *topo.Task, out *topo.Emitter[Passed]) func(context.Context, Event) error {
	judge := func(_ context.Context, e Event) error {
		if e.Key == "bad" {
			return errRefused
		}
		out.Emit(Passed{Key: e.Key, At: t.EventTime()})
		return nil
	}
	if !d.inBackground {
		return judge
	}
	background := topo.NewAsync[Event](t, 4)
	return func(_ context.Context, e Event) error {
		background.Go(func(context.Context) (Event, error) {
			time.Sleep(time.Duration(e.At.Unix()%7) * time.Millisecond)
			return e, nil
		}, judge)
		return nil
	}
}

func (d detours) NewBrittle(*BrittleTask) (BrittleBolt, error) {
	return BrittleFunc(func(_ context.Context, e Event) error {
		if d.brittle == nil {
			return nil
		}
		return d.brittle(e)
	}), nil
}

func (d detours) NewPatient(t *PatientTask) (PatientBolt, error) {
	return PatientFunc(func(context.Context, Event) error {
		if d.patient == nil {
			return nil
		}
		return d.patient(t)
	}), nil
}

func (d detours) NewExit(*ExitTask) (ExitBolt, error) { return d, nil }

func (d detours) OnPassed(_ context.Context, p Passed) error {
	d.handled.note("", p.Key, p.At)
	return nil
}

func (d detours) OnFailedEvent(_ context.Context, f topo.Failed[Event]) error {
	d.handled.note(fmt.Sprint(f.Err, " ", f.Attempts), f.Tuple.Key, f.Tuple.At)
	return nil
}

func TestDeadLettersAndContinuationsKeepEventTimeOverRestores(t *testing.T) {
	for _, inBackground := range []bool{false, true} {
		t.Run(fmt.Sprint("background=", inBackground), func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				j.keepCheckpoints()
				r, p := rand.New(rand.NewPCG(1, 2)), newTopic("p0", "p1", "p2")
				topology := NewDetours(detours{job: j, events: p.read, inBackground: inBackground})
				var sent []Event
				for run := range 4 {
					j.start(topology, j.flags("-checkpoint-interval=700ms"), topo.Parallelism("entry", 1+r.IntN(4)), topo.Parallelism("dealt", 1+r.IntN(3)))
					for range 100 {
						// Each time is used once, and is at most 5 seconds out of order.
						e := event([]string{"a", "b", "bad"}[r.IntN(3)], len(sent)^3)
						sent = append(sent, e)
						p.send(fmt.Sprint("p", r.IntN(3)), e)
					}
					if pass(time.Second); run < 3 {
						j.stop()
					}
				}
				p.end()
				j.wantSuccess()

				slices.SortFunc(sent, func(a, b Event) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
				var want []string
				for _, e := range sent {
					line := e.Key + "@" + show(e.At)
					if e.Key == "bad" {
						line = "refused 2 " + line
					}
					want = append(want, line, line)
				}
				j.handled.want(want...)
			})
		})
	}
}

func TestNoHeldTupleIsHandledAfterAFailure(t *testing.T) {
	for name, fail := range map[string]func() error{
		"an error": func() error { return errRefused },
		"a panic":  func() error { panic(errRefused) },
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(_ *testing.T, j *job) {
				q := newQueue()
				q.send(event("a", 0), event("b", 1), event("c", 6), event("d", 7))
				close(q)
				j.launch(NewDetours(detours{job: j, events: q.inOneCallToTheEnd, brittle: func(e Event) error {
					j.downstream.note("", e.Key, e.At)
					return fail()
				}}))
				j.wantFailure("brittle", "refused")
				j.downstream.want("a@0")
			})
		})
	}
}

func TestARetryRenewsAKeyAtThePresentClock(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		q := newQueue()
		j.start(NewDetours(detours{job: j, events: q.blocking, patient: func(t *PatientTask) error {
			if time.Now().Before(at(70)) {
				return errRefused
			}
			*t.State.Recent.Current()++
			j.downstream.add("%d", *t.State.Recent.Current())
			return nil
		}}))
		q.send(event("a", 0))
		pass(time.Until(at(150)))
		q.send(event("a", 1))
		j.downstream.want("1", "2")
	})
}

func TestTiesKeepTheirOrderBelowAFusedOrderedBoltWhenSplitsMove(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.keepCheckpoints()
		partitions := []string{"p0", "p1", "p2"}
		p := newTopic(partitions...)
		topology := NewDetours(detours{job: j, events: p.read})
		parallelisms := []int{1, 3, 2, 1, 3}
		for run, parallelism := range parallelisms {
			for _, name := range partitions {
				p.send(name, event(fmt.Sprint(name, "-", len(parallelisms)-run), 10))
			}
			j.start(topology, topo.Parallelism("entry", parallelism))
			j.stop()
		}
		p.end()
		j.launch(topology, topo.Parallelism("entry", 2))
		j.wantSuccess()

		var fromInline []string
		for _, name := range partitions {
			for run := range parallelisms {
				fromInline = append(fromInline, fmt.Sprint(name, "-", len(parallelisms)-run, "@10"))
			}
		}
		j.handled.want(append(fromInline, slices.Sorted(slices.Values(fromInline))...)...)
	})
}
