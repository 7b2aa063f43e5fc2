package topotest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/shop"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

var topology = shop.NewShop(shop.App{})

func order(customer string, prices ...int64) shop.Order {
	return shop.Order{Customer: customer, Prices: prices}
}

func prints[T any](t *testing.T, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func says[T any](t *testing.T, got T, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%v does not say %q", got, want)
	}
}

// A recorder is a test that may fail.
type recorder struct {
	testing.TB
	failures string
	cleanup  func()
}

func (r *recorder) Error(args ...any)                 { r.failures += fmt.Sprint(args...) }
func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }
func (r *recorder) Fatal(args ...any)                 { r.Error(args...); runtime.Goexit() }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }
func (r *recorder) Cleanup(f func())                  { r.cleanup = f }

func failuresOf(t *testing.T, test func(testing.TB)) string {
	r, done := &recorder{TB: t, cleanup: func() {}}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	r.cleanup()
	return r.failures
}

func TestBoltAlone(t *testing.T) {
	add := topotest.Start(t, topology, "add")
	prints(t, topotest.Send(add, order("a", 1, 2), order("a", 4)), "<nil>")
	prints(t, topotest.Emitted[shop.Total](add), "[]")
	prints(t, errors.Join(add.Tick(time.Now()), topotest.Send(add, order("a", 1)), add.Drain()), "<nil>")
	prints(t, topotest.Emitted[shop.Total](add), "[{a 7} {a 8}]")
	prints(t, topotest.Emitted[shop.Total](add), "[]")
	says(t, topotest.Send(add, order("a", 1)), "has drained")

	add = topotest.Start(t, topology, "add")
	says(t, topotest.Send(add, shop.Total{}), "does not subscribe to shop.Total")
	says(t, topotest.SendFrom(add, "orders", order("a")), `shop.Order from "orders"`)
	says(t, add.Next(t.Context()), "has no Next")
	says(t, topotest.Send(add, order("a", -1)), "handling Order: a negative price")
	says(t, add.Drain(), "a negative price")
	prints(t, topotest.Emitted[shop.Total](add), "[]")
}

func TestTuplesAreCopiedAndPoliciesApply(t *testing.T) {
	check, good := topotest.Start(t, topology, "check"), order("a", 5)
	prints(t, topotest.Send(check, good, order("b")), "<nil>")
	prints(t, append(topotest.Emitted[shop.Order](check), good), "[{a [5]} {a [5]}]")
	prints(t, topotest.Emitted[topo.Failed[shop.Order]](check), "[{{b []} no prices 2}]")
	says(t, check.Tick(time.Now()), "has no tick")

	ship := topotest.Start(t, topology, "ship")
	prints(t, topotest.Send(ship, topo.Failed[shop.Order]{}), "<nil>")
	prints(t, topotest.Emitted[shop.Total](ship), "[{check 0}]")
}

func TestSpoutAlone(t *testing.T) {
	orders := topotest.Start(t, topology, "orders")
	for range 100 { // more than a queue would hold
		prints(t, errors.Is(orders.Next(t.Context()), topo.ErrDone), "true")
		prints(t, topotest.Emitted[shop.Order](orders), "[{a [1]}]")
		prints(t, topotest.Emitted[shop.Parcel](orders), "[{a}]")
	}
	prints(t, orders.Close(), "<nil>")
	says(t, orders.Next(t.Context()), "has closed")
}

type failingOrders struct{ shop.App }

func (failingOrders) NewOrders(*shop.OrdersTask) (topo.Spout, error) {
	err := errors.New("boom")
	return topo.SpoutFunc(func(context.Context) error {
		defer func() { err = nil }()
		return err
	}), nil
}

func TestSpoutStaysFailed(t *testing.T) {
	orders := topotest.Start(t, shop.NewShop(failingOrders{}), "orders")
	says(t, orders.Next(t.Context()), "boom")
	says(t, orders.Next(t.Context()), "boom")
}

func TestMistakesFailTheTest(t *testing.T) {
	says(t, failuresOf(t, func(tb testing.TB) { topotest.Start(tb, topology, "ad") }), "no such component; there are add,")
	says(t, failuresOf(t, func(tb testing.TB) { topotest.Emitted[shop.Order](topotest.Start(tb, topology, "add")) }), "does not emit shop.Order")
	says(t, failuresOf(t, func(tb testing.TB) {
		_ = topotest.Start(tb, shop.NewShop(shop.App{CloseError: errors.New("boom")}), "orders").Next(t.Context())
	}), "in OnClose: boom")

	for want, option := range map[string]topo.Option{
		`replacing "order": no such component`: topotest.Replace("order", order("a")),
		"add does not emit shop.Order":         topotest.Replace("add", order("a")),
		"collecting int: no component emits":   topotest.Collect(new([]int)),
		`no component "check" emits it`:        topotest.Collect(new([]shop.Total), "add", "check"),
	} {
		says(t, topology.Run(t.Context(), option), want)
	}
}

func TestWholeTopology(t *testing.T) {
	modes := 0
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		modes++
		var totals, shipped []shop.Total
		var orders []shop.Order
		prints(t, topology.Run(t.Context(), mode, topo.Parallelism("orders", 2),
			topotest.Replace("orders", order("a", 1, 2), order("<b>", 5), order("a", 4)),
			topotest.Replace("orders", shop.Parcel{Customer: "x"}, shop.Parcel{Customer: "y"}, shop.Parcel{Customer: "z"}),
			topotest.Collect(&totals, "add"), topotest.Collect(&shipped, "ship"), topotest.Collect(&orders)), "<nil>")
		topotest.GoldenSorted(t, "testdata/totals.jsonl", totals)
		prints(t, shipped, "[{x 0} {z 0} {y 1}]")
		prints(t, orders, "[{a [1 2]} {<b> [5]} {a [4]} {a [1 2]} {<b> [5]} {a [4]}]")

		prints(t, topology.Run(t.Context(), mode, topotest.Replace("check", order("c", 9)), topotest.Collect(&totals, "add")), "<nil>")
		prints(t, totals, "[{c 9}]")
	})
	prints(t, modes, "3")
}

func TestGolden(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "totals.jsonl")
	golden := func(update string, totals ...shop.Total) string {
		before := flag.Lookup("update").Value.String()
		defer func() { prints(t, flag.Set("update", before), "<nil>") }()
		prints(t, flag.Set("update", update), "<nil>")
		return failuresOf(t, func(tb testing.TB) { topotest.Golden(tb, path, totals) })
	}
	a, b := shop.Total{Customer: "a", Sum: 1}, shop.Total{Customer: "b", Sum: 2}
	says(t, golden("false", a), "does not exist; `go test -update` writes it")
	prints(t, golden("true", b, a)+golden("false", b, a), "")
	says(t, golden("false", a, b), "the tuples differ")
	says(t, golden("false", b), `-{"customer":"a","sum":1}`)

	prints(t, os.WriteFile(path, []byte("\ufeff{\"customer\":\"a\",\"sum\":1}\r\n{\"customer\":\"b\",\"sum\":2}"), 0o600), "<nil>")
	prints(t, golden("false", a, b), "")
}
