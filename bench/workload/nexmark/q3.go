package nexmark

import (
	"context"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

func (j *job) NewQ3Events(t *Q3EventsTask) (topo.Spout, error) {
	return j.source(t.Task, t.State.Rounds, func(from, to int64) {
		var e event
		for n := from; n < to; n++ {
			switch e.set(n); {
			case e.kind == person && (e.state == "OR" || e.state == "ID" || e.state == "CA"):
				profile := Profile{Name: e.name, City: e.city, State: e.state}
				t.Out.Local.Emit(Local{ID: e.person, Profile: profile, At: time.UnixMilli(e.time)})
			case e.kind == auction && e.category == 10:
				t.Out.Offer.Emit(Offer{Auction: e.auction, Seller: e.person, At: time.UnixMilli(e.time)})
			}
		}
	}), nil
}

func (*job) NewQ3Match(t *Q3MatchTask) (Q3MatchBolt, error) { return matcher{t}, nil }

type matcher struct{ *Q3MatchTask }

func (m matcher) OnLocal(_ context.Context, l Local) error {
	*m.State.Profile.Current() = l.Profile
	if waiting, ok := m.State.Waiting.Lookup(l.ID); ok {
		for _, id := range *waiting {
			m.Out.LocalOffer.Emit(LocalOffer{Seller: l.Profile, Auction: id})
		}
		m.State.Waiting.Delete(l.ID)
	}
	return nil
}

func (m matcher) OnOffer(_ context.Context, o Offer) error {
	if profile, ok := m.State.Profile.Lookup(o.Seller); ok {
		m.Out.LocalOffer.Emit(LocalOffer{Seller: *profile, Auction: o.Auction})
		return nil
	}
	waiting := m.State.Waiting.Current()
	*waiting = append(*waiting, o.Auction)
	return nil
}

func (j *job) NewQ3Rows(t *Q3RowsTask) (Q3RowsBolt, error) {
	add := j.sink(t.Task, t.State.Total)
	return Q3RowsFunc(func(_ context.Context, o LocalOffer) error {
		add(row(0).str(o.Seller.Name).str(o.Seller.City).str(o.Seller.State).num(o.Auction))
		return nil
	}), nil
}
