package nexmark

import (
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/bench/cpu"
	"github.com/topoc-dev/topoc/runtime/topo"
)

var variants = append(slices.Clone(Queries), Q7Filtered)

// fewEvents span seven tumbling windows, and end in the middle of a round.
const fewEvents = 654_321

// The results are those of flink/Nexmark.java.
func TestLoopsAgreeWithFlink(t *testing.T) {
	for q, want := range map[*Query]Result{
		{Name: "q0", Loop: loopQ0}: {fewEvents, 0x3c8980b451a1a3da},

		&Q3:  {3973, 0x1382e077410082e6},
		&Q5:  {39, 0x0cc98cb8b43e5e05},
		&Q7:  {7, 0x3213857fc0e4efe2},
		&Q8:  {5493, 0x7b40ce5922020241},
		&Q11: {13007, 0xda3ff6704a240eb8},
	} {
		if err := q.Loop(fewEvents).Check(want); err != nil {
			t.Errorf("%s: %v", q.Name, err)
		}
	}
}

func TestTopologiesAgreeWithLoops(t *testing.T) {
	for _, q := range variants {
		t.Run(q.Name, func(t *testing.T) {
			// With 7 events, one source task has none.
			for _, events := range []int64{7, fewEvents} {
				want := q.Loop(events)
				for name, opts := range map[string][]topo.Option{
					"default":     nil,
					"serialized":  {topo.SerializeAll()},
					"checkpoints": {topo.Checkpoints(t.TempDir(), 5*time.Millisecond)},
				} {
					got, _, err := q.Topoc(events, opts...)
					if err == nil {
						err = got.Check(want)
					}
					if err != nil {
						t.Errorf("%d events, %s: %v", events, name, err)
					}
				}
			}
		})
	}
}

// The generator's prices are too spread out to tie in a short run.
func TestTopBidsKeepTies(t *testing.T) {
	var a, b, lower TopBids
	a.Add(Bid{Auction: 1, Price: 5})
	a.Add(Bid{Auction: 2, Price: 9})
	a.Add(Bid{Auction: 3, Price: 9})
	b.Add(Bid{Auction: 4, Price: 9})
	lower.Add(Bid{Auction: 5, Price: 8})
	a.Merge(&b)
	a.Merge(&lower)
	if want := []Bid{{Auction: 2, Price: 9}, {Auction: 3, Price: 9}, {Auction: 4, Price: 9}}; !slices.Equal(a.Bids, want) {
		t.Errorf("got %v, want %v", a.Bids, want)
	}
}

const manyEvents = 20_000_000

// resultsOfMany are the loops', written out to keep the loops out of topoc's profiles.
var resultsOfMany = map[string]Result{
	Q3.Name:         {117254, 0xc6bca541a19ef3f0},
	Q5.Name:         {1060, 0x5da94d850a8a8fbe},
	Q7.Name:         {200, 0x1fb1e800ec0d0a96},
	Q7Filtered.Name: {200, 0x1fb1e800ec0d0a96},
	Q8.Name:         {168030, 0x71420bacc4616438},
	Q11.Name:        {399923, 0x13f3191dbd605bf2},
}

func benchmark(b *testing.B, queries []Query, run func(*testing.B, Query) (Result, error)) {
	for _, q := range queries {
		b.Run(q.Name, func(b *testing.B) {
			cpu.Report(b, manyEvents, func() error {
				got, err := run(b, q)
				if err != nil {
					return err
				}
				return got.Check(resultsOfMany[q.Name])
			})
		})
	}
}

func BenchmarkLoop(b *testing.B) {
	benchmark(b, Queries, func(_ *testing.B, q Query) (Result, error) { return q.Loop(manyEvents), nil })
}

func BenchmarkTopoc(b *testing.B) {
	benchmark(b, variants, func(_ *testing.B, q Query) (Result, error) {
		result, _, err := q.Topoc(manyEvents)
		return result, err
	})
}

// A run is shorter than a second, so this takes its checkpoints ten times as often as the measure does.
func BenchmarkCheckpoints(b *testing.B) {
	benchmark(b, Queries, func(b *testing.B, q Query) (Result, error) {
		result, _, err := q.Topoc(manyEvents, topo.Checkpoints(b.TempDir(), 100*time.Millisecond))
		return result, err
	})
}
