package nexmark

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func (j *job) NewQ11Events(t *Q11EventsTask) (topo.Spout, error) {
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			if e.set(n); e.kind == bid {
				t.Out.BidderBid.Emit(BidderBid{Bidder: e.person, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}

func (j *job) NewQ11Rows(t *Q11RowsTask) (Q11RowsBolt, error) {
	add := j.sink(t.Task, t.State.Total)
	return Q11RowsFunc(func(_ context.Context, s Session) error {
		add(row(0).num(s.Bidder).num(s.Bids).num(s.Start.UnixMilli()).num(s.End.UnixMilli()))
		return nil
	}), nil
}
