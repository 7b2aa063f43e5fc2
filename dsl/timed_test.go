package dsl

import (
	"math"
	"strings"
	"testing"
	"time"
)

const desk = `topology desk
struct Stamp { seen time }
stream Line { text string }
stream Price timed(stamp.seen) { symbol string, stamp Stamp }
spout lines { out Line }
bolt parse { in Line by none; out Price; watermark lag 0s idle 1m ahead 1d; on_late skip }
bolt watch {
	in Price from parse by fields(symbol) ordered
	state seen bool keyed ttl 2h
	timer no_news
	timer flush clock
	out Price
	watermark lag 5s
}
bolt rejects { in late(Price) by none }
bolt sorry { in failed(Price) by global ordered }
`

func TestModelOfEventTime(t *testing.T) {
	top := mustCheck(t, desk)
	price := top.Structs[2]
	lines, parse, watch, rejects, sorry := top.Components[0], top.Components[1], top.Components[2], top.Components[3], top.Components[4]
	equal(t, "time", price.Time.String(), "stamp.seen")
	equal(t, "sources", []bool{lines.Source, parse.Source, watch.Source}, []bool{false, true, false})
	equal(t, "watermarks", []Watermark{parse.Watermark, watch.Watermark},
		[]Watermark{{Idle: time.Minute, Ahead: 24 * time.Hour, SkipLate: true}, {Lag: 5 * time.Second}})
	equal(t, "late outputs", [][]*Struct{parse.LateOutputs, watch.LateOutputs}, [][]*Struct{{price}, nil})
	equal(t, "late input", rejects.Inputs, []*Input{{
		Feed: Feed{Stream: price, Late: true}, Name: "late(Price)", Handler: "OnLatePrice", From: []*Component{parse}, Grouping: GroupingNone,
	}})
	equal(t, "failed input", sorry.Inputs, []*Input{{
		Feed: Feed{Stream: price, Failed: true}, Name: "failed(Price)", Handler: "OnFailedPrice", From: []*Component{watch},
		Grouping: GroupingGlobal, Ordered: true,
	}})
	equal(t, "ttl", watch.States[0].TTL, 2*time.Hour)
	equal(t, "timers", watch.Timers, []*Timer{
		{Named: Named{Name: "no_news", GoName: "NoNews"}, Method: "FireNoNews"},
		{Named: Named{Name: "flush", GoName: "Flush"}, Method: "FireFlush", ByClock: true},
	})
	equal(t, "function types", []bool{watch.HasFunc(), sorry.HasFunc()}, []bool{false, true})
}

func TestPeriods(t *testing.T) {
	const day = 24 * time.Hour
	withLag := func(lag string) string {
		return "topology t; stream S timed(at) { at time }; spout s { out S; on_late skip; watermark lag " + lag + " }"
	}
	for text, want := range map[string]time.Duration{
		"0": 0, "0s": 0, "0d": 0, "-0s": 0, "1ns": 1, "1µs": time.Microsecond, "+1m": time.Minute, "1m500ms": 60500 * time.Millisecond,
		"1d": day, "1.5d": 36 * time.Hour, ".25d": 6 * time.Hour, "1d12h": 36 * time.Hour, "12h1d": 36 * time.Hour,
		"106751d": 106751 * day, "106751d23h47m16.854775807s": math.MaxInt64,
	} {
		equal(t, text, mustCheck(t, withLag(text)).Components[0].Watermark.Lag, want)
	}
	for text, want := range map[string]string{
		"5": "not a valid", "1w": "not a valid", "1day": "not a valid", "1D": "not a valid", "1d5": "not a valid", "1.2.3d": "not a valid",
		"-1ns": "negative", "-999999d": "negative",
		"106752d": "too long", "106751d23h47m16.854775808s": "too long", "99999999999999999999d": "too long", "2562048h": "too long",
	} {
		if _, diags := Check(source(withLag(text))); len(diags) != 1 || !strings.Contains(diags[0].Message, want) {
			t.Errorf("lag %s gave %v, want one error with %q", text, diags, want)
		}
	}
}

func TestNearMissesOfEventTimeAreAccepted(t *testing.T) {
	const head = `topology t; stream E timed(at) { n long, at time }; stream F timed(at) { at time }; stream P { n long }
		spout s { out E, P; watermark lag 1s; on_late skip }; `
	const source = "out F; watermark lag 1s; on_late stop"
	for _, text := range []string{
		"bolt b { in late(E) by none; " + source + " }",
		"bolt a { in E by none; out P }; bolt b { in P from a by none; " + source + " }",
		"bolt a { in P by none }; bolt b { in failed(P) by none; " + source + " }",
		"bolt a { in E by none ordered; out F }; bolt b { in F by none ordered; out F }",
		"bolt b { in P by shuffle; in E by all; out F }",
		"bolt b { in E by fields(n) ordered; in P by all; in late(E) by all; timer t }",
		"bolt b { in late(E) by fields(n); timer t clock; state n long keyed ttl 1s clock }",
		"bolt a { in E by all; in late(E) by all }; bolt b { in failed(E) by all }; bolt c { in late(E) by all }",
		"struct BFunc {}; bolt b { in P by fields(n); timer t clock }",
		"stream late {}; struct ttl {}; spout timer { out late }; bolt ordered { in late from timer by all as ordered; state clock ttl; state ttl ttl }",
	} {
		mustCheck(t, head+text)
	}
}
