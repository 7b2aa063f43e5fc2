package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
)

// A ranker adds up the latest share of a word from each task that counts it.
type ranker struct {
	*RankTask
	shares map[shareKey]int64
}

type shareKey struct {
	word    string
	counter topo.TaskID
}

func (*app) NewRank(t *RankTask) (RankBolt, error) {
	r := &ranker{RankTask: t, shares: map[shareKey]int64{}}
	t.OnDrain(func(ctx context.Context) error { return r.Tick(ctx, time.Now()) })
	return r, nil
}

func (r *ranker) OnShare(_ context.Context, s Share) error {
	key := shareKey{s.Word, r.Source()}
	if s.Count == 0 {
		delete(r.shares, key)
	} else {
		r.shares[key] = s.Count
	}
	return nil
}

func (r *ranker) Tick(context.Context, time.Time) error {
	totals := map[string]int64{}
	for key, n := range r.shares {
		totals[key.word] += n
	}
	var entries []Entry
	for word, n := range totals {
		entries = append(entries, Entry{Word: word, Count: n})
	}
	r.Out.Ranking.Emit(Ranking{Entries: leaders(entries)})
	return nil
}

// A merger joins the latest ranking of each ranker. No word is in two of them.
type merger struct {
	*TopTask
	latest map[topo.TaskID][]Entry
	ticks  int
}

func (*app) NewTop(t *TopTask) (TopBolt, error) {
	m := &merger{TopTask: t, latest: map[topo.TaskID][]Entry{}}
	t.OnDrain(func(context.Context) error {
		m.publish(time.Now())
		return nil
	})
	return m, nil
}

func (m *merger) OnRanking(_ context.Context, r Ranking) error {
	m.latest[m.Source()] = r.Entries
	return nil
}

func (m *merger) Tick(_ context.Context, now time.Time) error {
	// Ticks are not aligned, so each earlier stage may take one to report in full.
	const earlierStages = 2
	if m.ticks++; m.ticks > earlierStages {
		m.publish(now)
	}
	return nil
}

func (m *merger) publish(now time.Time) {
	var entries []Entry
	for _, ranking := range m.latest {
		entries = append(entries, ranking...)
	}
	if len(entries) > 0 {
		m.Out.Top.Emit(Top{At: now, Entries: leaders(entries)})
	}
}

func leaders(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Word, b.Word))
	})
	return entries[:min(topSize, len(entries))]
}
