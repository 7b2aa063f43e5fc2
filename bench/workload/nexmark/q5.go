package nexmark

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func (j *job) NewQ5Events(t *Q5EventsTask) (topo.Spout, error) {
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			if e.set(n); e.kind == bid {
				t.Out.AuctionBid.Emit(AuctionBid{Auction: e.auction, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}

// Add keeps the auction unless another has more bids.
func (m *MostBids) Add(c BidCount) {
	if c.Bids >= m.Bids {
		m.Merge(&MostBids{Bids: c.Bids, Auctions: []int64{c.Auction}})
	}
}

// Merge keeps the auctions of the one with more bids, or of both.
func (m *MostBids) Merge(other *MostBids) {
	if other.Bids > m.Bids {
		m.Bids, m.Auctions = other.Bids, m.Auctions[:0]
	}
	if other.Bids == m.Bids {
		m.Auctions = append(m.Auctions, other.Auctions...)
	}
}

func (j *job) NewQ5Rows(t *Q5RowsTask) (Q5RowsBolt, error) {
	add := j.sink(t.Task, t.State.Total)
	return Q5RowsFunc(func(_ context.Context, h Hottest) error {
		for _, id := range h.Most.Auctions {
			add(row(0).num(h.End.UnixMilli()).num(id).num(h.Most.Bids))
		}
		return nil
	}), nil
}
