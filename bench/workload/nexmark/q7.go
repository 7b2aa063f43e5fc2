package nexmark

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func (j *job) NewQ7Events(t *Q7EventsTask) (topo.Spout, error) {
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			if e.set(n); e.kind == bid {
				t.Out.Bid.Emit(Bid{Auction: e.auction, Bidder: e.person, Price: e.price, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}

// Add keeps the bid unless another is higher.
func (t *TopBids) Add(b Bid) {
	if b.Price > t.Price {
		t.Price, t.Bids = b.Price, t.Bids[:0]
	}
	if b.Price == t.Price {
		t.Bids = append(t.Bids, b)
	}
}

// Merge keeps the bids of the one with the higher price, or of both.
func (t *TopBids) Merge(other *TopBids) {
	for _, b := range other.Bids {
		t.Add(b)
	}
}

func (j *job) NewQ7Rows(t *Q7RowsTask) (Q7RowsBolt, error) {
	add := j.sink(t.Task, t.State.Total)
	return Q7RowsFunc(func(_ context.Context, h Highest) error {
		for _, b := range h.Top.Bids {
			add(row(0).num(b.Auction).num(b.Price).num(b.Bidder).num(b.At.UnixMilli()))
		}
		return nil
	}), nil
}

// filteredQ7 emits only the bids that lead their window in the task so far.
type filteredQ7 struct{ *job }

func (j *filteredQ7) NewQ7Events(t *Q7EventsTask) (topo.Spout, error) {
	var window, top int64
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			if e.set(n); e.kind == bid && (e.time/size != window || e.price >= top) {
				window, top = e.time/size, e.price
				t.Out.Bid.Emit(Bid{Auction: e.auction, Bidder: e.person, Price: e.price, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}
