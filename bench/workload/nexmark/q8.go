package nexmark

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func (j *job) NewQ8Events(t *Q8EventsTask) (topo.Spout, error) {
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			switch e.set(n); e.kind {
			case person:
				t.Out.Person.Emit(Person{ID: e.person, Name: e.name, At: time.UnixMilli(e.time)})
			case auction:
				t.Out.Auction.Emit(Auction{Seller: e.person, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}

func (j *job) NewQ8Rows(t *Q8RowsTask) (Q8RowsBolt, error) {
	add := j.sink(t.Task, t.State.Total)
	return Q8RowsFunc(func(_ context.Context, s NewSeller) error {
		add(row(0).num(s.Person.ID).str(s.Person.Name).num(s.Seller.Start.UnixMilli()))
		return nil
	}), nil
}
