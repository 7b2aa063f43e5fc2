// Dedup drops a payment whose id was seen in the hour before it.
//
//	dedup payments.csv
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

func main() { topo.Main(NewDedup(&app{})) }

type app struct{}

func (*app) NewPayments(t *PaymentsTask) (topo.Spout, error) {
	return file.CSV(t.Task, t.Out.Payment, flag.Args())
}

func (*app) NewUnique(t *UniqueTask) (UniqueBolt, error) {
	return UniqueFunc(func(_ context.Context, p Payment) error {
		if seen := t.State.Seen.Current(); !*seen {
			*seen = true
			t.Out.Payment.Emit(p)
		}
		return nil
	}), nil
}

func (*app) NewReport(*ReportTask) (ReportBolt, error) {
	return ReportFunc(func(_ context.Context, p Payment) error {
		fmt.Println(p.At.Format(time.TimeOnly), p.ID)
		return nil
	}), nil
}
