package eventtime

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

type trade struct {
	at     time.Time
	symbol string
	cents  int64
}

// BenchmarkHeld passes 10,000 tuples for each second of event time, with a second of disorder.
func BenchmarkHeld(b *testing.B) {
	for _, c := range []struct {
		name    string
		grain   int64
		origins []string
	}{
		{"nanoseconds", 1, []string{"source\x00a.log"}},
		{"milliseconds", 1e6, []string{"source\x00a.log", "source\x00b.log"}},
		{"seconds", 1e9, []string{"source\x00c.log", "source\x00a.log", "source\x00b.log"}},
	} {
		for _, chunk := range []int{1, 1000, 65_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, chunk), func(b *testing.B) { benchmarkHeld(b, c.grain, c.origins, chunk) })
		}
	}
}

func benchmarkHeld(b *testing.B, grain int64, origins []string, chunk int) {
	h := NewHeld(FieldOf(func(t *trade) *time.Time { return &t.at }), func(a, b *trade) int { return cmp.Compare(a.cents, b.cents) })
	r, delays, batch := rand.New(rand.NewPCG(1, 2)), make([]int64, 1<<16), make([]trade, min(chunk, 250))
	for i := range delays {
		delays[i] = r.Int64N(1e9)
	}
	now := int64(1.7e18)
	b.ReportAllocs()
	for n := 0; n < b.N; {
		for end := n + chunk; n < end; {
			for i := range batch {
				n, now = n+1, now+1e5
				at := now + delays[n%(1<<16)]
				if grain > 1 {
					at += grain - at%grain
				}
				batch[i].at, batch[i].symbol = time.Unix(0, at), "ACME"
			}
			h.Add(batch, origins[n/250%len(origins)])
		}
		releaseTrades(h, now)
	}
}

var centsHandled int64

func releaseTrades(h *Held[trade], before int64) {
	h.Release(&before, func(_ int64, t *trade, _ string) { centsHandled += t.cents })
}
