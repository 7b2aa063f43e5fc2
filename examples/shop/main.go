// Shop reports on a web shop with the windows and joins of shop.topo.
//
//	shop [-in DIR] [-out DIR] [-checkpoint-dir DIR]
//
// It reads products*.csv, clicks*.csv, orders*.csv and payments*.csv, which it
// makes up unless -in names a folder. With -checkpoint-dir it can be killed at
// any moment: the same command goes on, and writes each row once.
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"log"
	"path/filepath"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

type app struct{ in, out string }

func main() {
	var a app
	flag.StringVar(&a.in, "in", "", "the `folder` of the CSV files")
	flag.StringVar(&a.out, "out", "shop.out", "the `folder` for the reports")
	flags := topo.Flags(flag.CommandLine)
	flag.Parse()
	if a.in == "" {
		a.in = filepath.Join(a.out, "in")
		if err := makeUp().write(a.in); err != nil {
			log.Fatal(err)
		}
	}
	topo.Main(NewShop(a), flags)
}

func (a app) NewProducts(t *ProductsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Product, []string{filepath.Join(a.in, "products*.csv")})
}

func (a app) NewClicks(t *ClicksTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Click, []string{filepath.Join(a.in, "clicks*.csv")})
}

func (a app) NewOrders(t *OrdersTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Order, []string{filepath.Join(a.in, "orders*.csv")})
}

func (a app) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Payment, []string{filepath.Join(a.in, "payments*.csv")})
}

func (app) NewUnique(t *UniqueTask) (UniqueBolt, error) {
	return UniqueFunc(func(_ context.Context, o Order) error {
		if seen := t.State.Seen.Current(); !*seen {
			*seen = true
			t.Out.Order.Emit(o)
		}
		return nil
	}), nil
}

type lookup struct{ *LookupTask }

func (app) NewLookup(t *LookupTask) (LookupBolt, error) { return lookup{t}, nil }

func (l lookup) OnProduct(_ context.Context, p Product) error {
	*l.State.Product.Current() = p
	return nil
}

func (l lookup) OnOrder(_ context.Context, o Order) error {
	sale := Sale{ID: o.ID, User: o.User, Sku: o.Sku, Category: "unknown", Cents: o.Cents, At: o.At}
	if p, ok := l.State.Product.Lookup(o.Sku); ok {
		sale.Name, sale.Category = p.Name, p.Category
	}
	l.Out.Sale.Emit(sale)
	return nil
}

// save returns a handler that writes its tuples to a file.
func save[F ~func(context.Context, T) error, T any](a app, t *topo.Task, name string) (F, error) {
	sink, err := file.NewJSONLinesSink[T](t, filepath.Join(a.out, name), file.Overwrite())
	return sink.Write, err
}

func (a app) NewSaveVisits(t *SaveVisitsTask) (SaveVisitsBolt, error) {
	return save[SaveVisitsFunc](a, t.Task, "visits.jsonl")
}

func (a app) NewSaveRevenue(t *SaveRevenueTask) (SaveRevenueBolt, error) {
	return save[SaveRevenueFunc](a, t.Task, "revenue.jsonl")
}

func (a app) NewSaveRanking(t *SaveRankingTask) (SaveRankingBolt, error) {
	return save[SaveRankingFunc](a, t.Task, "ranking.jsonl")
}

func (a app) NewSaveConversions(t *SaveConversionsTask) (SaveConversionsBolt, error) {
	return save[SaveConversionsFunc](a, t.Task, "conversions.jsonl")
}

func (a app) NewSaveUnpaid(t *SaveUnpaidTask) (SaveUnpaidBolt, error) {
	write, err := save[func(context.Context, Sale) error](a, t.Task, "unpaid.jsonl")
	return SaveUnpaidFunc(func(ctx context.Context, s Settled) error {
		if s.Payment != nil {
			return nil
		}
		return write(ctx, s.Sale)
	}), err
}

// A lateEvent has one of its fields set.
type lateEvent struct {
	Click   *Click   `json:"click"`
	Order   *Order   `json:"order"`
	Payment *Payment `json:"payment"`
}

type saveLate func(context.Context, lateEvent) error

func (a app) NewSaveLate(t *SaveLateTask) (SaveLateBolt, error) {
	return save[saveLate](a, t.Task, "late.jsonl")
}

func (write saveLate) OnLateClick(ctx context.Context, l topo.Late[Click]) error {
	return write(ctx, lateEvent{Click: &l.Tuple})
}

func (write saveLate) OnLateOrder(ctx context.Context, l topo.Late[Order]) error {
	return write(ctx, lateEvent{Order: &l.Tuple})
}

func (write saveLate) OnLatePayment(ctx context.Context, l topo.Late[Payment]) error {
	return write(ctx, lateEvent{Payment: &l.Tuple})
}
