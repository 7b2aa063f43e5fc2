// Shop reports on a web shop with the windows and joins of shop.topo. Its
// money is in decimals, and its orders are the Go struct of package model.
//
//	shop [-in DIR] [-out DIR] [-checkpoint-dir DIR]
//	     [-kafka BROKERS [-fill]] [-postgres URL] [-parquet DIR]
//
// It reads products*.csv, clicks*.csv, orders*.csv and payments*.csv, which it
// makes up unless -in names a folder. With -checkpoint-dir it can be killed at
// any moment: the same command goes on, and writes each row once.
//
// With -kafka it follows the topics shop.clicks, shop.orders and shop.payments, which
// -fill makes up, until it is stopped or -until-caught-up does that. With -postgres and
// -parquet, revenue and unpaid orders also go to the tables of schema.sql, and to a
// folder of Parquet files for each hour. A run that starts from the beginning replaces the
// reports and the rows, but adds to the Parquet files.
package main

//go:generate go tool topoc generate

import (
	"context"
	"errors"
	"flag"
	"log"
	"path/filepath"
	"time"

	"github.com/topoc-dev/topoc/examples/shop/model"
	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/kafka"
	"github.com/topoc-dev/topoc/runtime/topo"
)

type app struct {
	in, out string
	servers
}

func main() {
	var a app
	flag.StringVar(&a.in, "in", "", "the `folder` of the CSV files")
	flag.StringVar(&a.out, "out", "shop.out", "the `folder` for the reports")
	a.addFlags()
	flags := topo.Flags(flag.CommandLine)
	flag.Parse()
	if err := a.prepare(context.Background()); err != nil {
		log.Fatal(err)
	}
	topo.Main(NewShop(&a), flags)
}

func (a *app) prepare(ctx context.Context) (err error) {
	switch {
	case a.brokers != "" && a.in != "":
		return errors.New("give -in or -kafka, not both")
	case a.fill && a.brokers == "":
		return errors.New("-fill needs -kafka")
	case a.fill:
		err = makeUp().fillTopics(ctx, a.client(), a.topicPrefix)
	case a.brokers == "" && a.in == "":
		a.in = filepath.Join(a.out, "in")
		err = makeUp().write(a.in)
	}
	if err == nil && a.databaseURL != "" {
		err = a.openDatabase(ctx)
	}
	return err
}

// The table has to end, even in a topic, since it holds the orders back until it does.
func (a *app) NewProducts(t *ProductsTask) (topo.Spout, error) {
	return read(a, t.Task, t.Out.Product, "products", kafka.UntilEnd())
}

func (a *app) NewClicks(t *ClicksTask) (topo.Spout, error) {
	return read(a, t.Task, t.Out.Click, "clicks")
}

func (a *app) NewOrders(t *OrdersTask) (topo.Spout, error) {
	return read(a, t.Task, t.Out.Order, "orders")
}

func (a *app) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	return read(a, t.Task, t.Out.Payment, "payments")
}

func (*app) NewUnique(t *UniqueTask) (UniqueBolt, error) {
	return UniqueFunc(func(_ context.Context, o model.Order) error {
		if seen := t.State.Seen.Current(); !*seen {
			*seen = true
			t.Out.Order.Emit(o)
		}
		return nil
	}), nil
}

type lookup struct{ *LookupTask }

func (*app) NewLookup(t *LookupTask) (LookupBolt, error) { return lookup{t}, nil }

func (l lookup) OnProduct(_ context.Context, p Product) error {
	*l.State.Product.Current() = p
	return nil
}

func (l lookup) OnOrder(_ context.Context, o model.Order) error {
	sale := Sale{ID: int64(o.ID), User: o.User, Sku: o.SKU, Category: "unknown", Price: o.Price, At: o.At}
	if p, ok := l.State.Product.Lookup(o.SKU); ok {
		sale.Name, sale.Category = p.Name, p.Category
	}
	l.Out.Sale.Emit(sale)
	return nil
}

// save returns a handler that writes its tuples to a file.
func save[F ~func(context.Context, T) error, T any](a *app, t *topo.Task, name string) (F, error) {
	sink, err := file.NewJSONLinesSink[T](t, filepath.Join(a.out, name+".jsonl"), file.Overwrite())
	return sink.Write, err
}

func (a *app) NewSaveVisits(t *SaveVisitsTask) (SaveVisitsBolt, error) {
	return save[SaveVisitsFunc](a, t.Task, "visits")
}

func (a *app) NewSaveRevenue(t *SaveRevenueTask) (SaveRevenueBolt, error) {
	write, err := publish(a, t.Task, "revenue", func(r Revenue) time.Time { return r.Start }, "category", "start")
	return SaveRevenueFunc(write), err
}

func (a *app) NewSaveRanking(t *SaveRankingTask) (SaveRankingBolt, error) {
	return save[SaveRankingFunc](a, t.Task, "ranking")
}

func (a *app) NewSaveConversions(t *SaveConversionsTask) (SaveConversionsBolt, error) {
	return save[SaveConversionsFunc](a, t.Task, "conversions")
}

func (a *app) NewSaveUnpaid(t *SaveUnpaidTask) (SaveUnpaidBolt, error) {
	write, err := publish(a, t.Task, "unpaid", func(s Sale) time.Time { return s.At }, "id")
	return SaveUnpaidFunc(func(ctx context.Context, s Settled) error {
		if s.Payment != nil {
			return nil
		}
		return write(ctx, s.Sale)
	}), err
}

// A lateEvent has one of its fields set.
type lateEvent struct {
	Click   *Click       `json:"click"`
	Order   *model.Order `json:"order"`
	Payment *Payment     `json:"payment"`
}

type saveLate func(context.Context, lateEvent) error

func (a *app) NewSaveLate(t *SaveLateTask) (SaveLateBolt, error) {
	return save[saveLate](a, t.Task, "late")
}

func (write saveLate) OnLateClick(ctx context.Context, l topo.Late[Click]) error {
	return write(ctx, lateEvent{Click: &l.Tuple})
}

func (write saveLate) OnLateOrder(ctx context.Context, l topo.Late[model.Order]) error {
	return write(ctx, lateEvent{Order: &l.Tuple})
}

func (write saveLate) OnLatePayment(ctx context.Context, l topo.Late[Payment]) error {
	return write(ctx, lateEvent{Payment: &l.Tuple})
}
