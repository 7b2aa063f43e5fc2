// Lookup names the product of each sale, from a table that it loads first.
//
//	lookup products.csv sales.csv
package main

//go:generate go tool topoc generate

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func main() { topo.Main(NewLookup(&app{})) }

type app struct{}

func (*app) NewRows(t *RowsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Row, []string{flag.Arg(0)})
}

func (*app) NewSales(t *SalesTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Sale, []string{flag.Arg(1)})
}

func (*app) NewProducts(t *ProductsTask) (ProductsBolt, error) {
	return ProductsFunc(func(_ context.Context, r Row) error {
		t.Out.Product.Emit(Product{Sku: r.Sku, Name: r.Name, Since: time.Unix(0, 0)})
		return nil
	}), nil
}

func (*app) NewEnrich(t *EnrichTask) (EnrichBolt, error) { return enrich{t}, nil }

type enrich struct{ *EnrichTask }

func (e enrich) OnProduct(_ context.Context, p Product) error {
	*e.State.Name.Current() = p.Name
	return nil
}

func (e enrich) OnSale(_ context.Context, s Sale) error {
	named := Named{Name: "unknown " + s.Sku, At: s.At}
	if name, ok := e.State.Name.Lookup(s.Sku); ok {
		named.Name = *name
	}
	e.Out.Named.Emit(named)
	return nil
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, n Named) error {
		fmt.Println(n.At.Format(time.TimeOnly), n.Name)
		return nil
	}), nil
}
