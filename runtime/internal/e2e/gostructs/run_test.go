package gostructs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/desk"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/gostructs/model"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

var silent = topo.Logger(slog.New(slog.DiscardHandler))

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// emitting returns an app whose spout emits once.
func emitting(emit func(*SourceTask)) *app {
	return &app{next: func(s *SourceTask) error {
		emit(s)
		return topo.ErrDone
	}}
}

func (a Account) String() string {
	return fmt.Sprintf("%q %s %v", a.Symbol, a.Spent.StringFixed(2), a.Last)
}

func TestEveryPathDeliversWhatTravels(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		const users = 12
		sample, empty := model.NewSample(true), newOrder(users, 6)
		empty.Items = nil
		a := emitting(func(s *SourceTask) {
			s.Out.Sample.Emit(sample)
			for user := range model.UserID(users) {
				s.Out.Order.Emit(withSkipped(newOrder(user, 5)))
				s.Out.Trade.Emit(desk.Trade{ID: int64(user), Symbol: "TEA", At: start})
			}
			failing := empty
			failing.Trace = new("trace")
			s.Out.Order.Emit(failing)
		})
		var collected []model.Sample
		must(t, NewOrders(a).Run(t.Context(), mode, silent, topotest.Collect(&collected)))

		arrived := model.NewSample(false)
		expect(t, "the sender's sample", sample, model.NewSample(true))
		expect(t, "fused and queued samples", a.samples, []model.Sample{arrived, arrived})
		expect(t, "collected samples", collected, []model.Sample{arrived})
		expect(t, "failed orders", a.failed, []model.Order{empty})
		expect(t, "payments", a.payments, slices.Repeat([]string{"0.05"}, users))
		expect(t, "timers", len(a.quiet), users)
		for user := range model.UserID(users) {
			expect(t, "an account of a UserID and a long", a.accounts[user].String(), `"TEA" 0.05 [{tea 5 []}]`)
		}
	})
}

func TestLateOrder(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		a := emitting(func(s *SourceTask) {
			s.Out.Order.Emit(newOrder(1, 5000))
			s.Out.Order.Emit(withSkipped(newOrder(1, 1)))
		})
		must(t, NewOrders(a).Run(t.Context(), mode, silent))
		expect(t, "late orders", a.late, []model.Order{newOrder(1, 1)})
	})
}

func TestOneBoltByHand(t *testing.T) {
	first, second := newOrder(1, 1), newOrder(1, 2)
	task := topotest.Start(t, NewOrders(&app{}), "books")
	must(t, topotest.Send(task, second, first))
	must(t, task.Drain())
	expect(t, "payments", topotest.Emitted[model.Payment](task), []model.Payment{first.Payment, second.Payment})
}

// runAndStop stops a run once its spout has emitted.
func runAndStop(t *testing.T, emit func(*SourceTask), opts ...topo.Option) error {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	a := &app{next: func(s *SourceTask) error {
		if ctx.Err() == nil {
			emit(s)
			stop()
		}
		return nil
	}}
	return NewOrders(a).Run(ctx, append(opts, silent)...)
}

func TestStateTimersAndHeldTuplesSurviveARestart(t *testing.T) {
	const users = 12
	emitAt := func(seconds ...int64) func(*SourceTask) {
		return func(s *SourceTask) {
			for _, second := range seconds {
				for user := range model.UserID(users) {
					s.Out.Order.Emit(withSkipped(newOrder(user, second)))
				}
			}
		}
	}
	checkpoints := topo.Checkpoints(t.TempDir(), time.Hour)
	must(t, runAndStop(t, emitAt(1, 2), checkpoints))
	a := emitting(emitAt(4))
	must(t, NewOrders(a).Run(t.Context(), checkpoints, silent, topo.Parallelism("books", 2), topo.Parallelism("repeats", 5)))
	for user := range model.UserID(users) {
		expect(t, "an account", a.accounts[user].String(), `"" 0.07 [{tea 4 []}]`)
		expect(t, "the orders of a UUID", a.seen[newOrder(user, 0).Payment.ID], 3)
	}
	expect(t, "timers", len(a.quiet), users)
}

func TestMarshallingErrorEndsTheRunThatSerializes(t *testing.T) {
	bad := newOrder(1, 1)
	bad.Buyer.Email = model.BadEmail
	emit := func(s *SourceTask) { s.Out.Order.Emit(bad) }
	must(t, NewOrders(emitting(emit)).Run(t.Context(), silent))
	for what, err := range map[string]error{
		"SerializeAll": NewOrders(emitting(emit)).Run(t.Context(), silent, topo.SerializeAll()),
		"a checkpoint": runAndStop(t, emit, topo.Checkpoints(t.TempDir(), time.Hour)),
	} {
		if !errors.Is(err, model.ErrNoAt) || !strings.Contains(err.Error(), "serializing model.Email") {
			t.Errorf("%s: got %v", what, err)
		}
	}
}

func TestAUUIDKeyDoesNotAllocate(t *testing.T) {
	const tuples = 20000
	order := newOrder(1, 1)
	order.Items = nil
	a := emitting(func(s *SourceTask) {
		for range tuples {
			s.Out.Order.Emit(order)
		}
	})
	allocations := testing.AllocsPerRun(1, func() {
		must(t, NewOrders(a).Run(t.Context(), silent, topotest.Replace[model.Payment]("books")))
	})
	expect(t, "tuples", a.seen[order.Payment.ID], tuples)
	if allocations > tuples/2 {
		t.Errorf("%v allocations for %d tuples", allocations, tuples)
	}
}
