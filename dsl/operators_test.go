package dsl

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// cascade declares each result after its uses.
const cascade = `topology cascade
bolt report { in Paired by fields(left.sale.shop.id) ordered; state before Daily keyed; out Daily }
join again { in Settled by fields(sale.start) as left; in Settled by fields(sale.at) optional as right; tumbling week; out Paired }
window daily {
	in HourlyTotal by fields(shop_id)
	tumbling day in "Europe/Berlin"
	out Daily { best top(3, cents) as Top, own fold(Shop) }
}
join settle { in failed(Sale) by fields(shop.id); in HourlyTotal by fields(shop_id) optional; within -1m to 2d; out Settled }
window hourly {
	parallelism 4
	in Sale by fields(shop.id, start)
	sliding 1h every 7m
	out HourlyTotal { cents sum(cents) }
}
bolt charge { in Sale by shuffle }
spout till { out Sale; watermark lag 1s; on_late skip }
stream Sale timed(at) { shop Shop, cents integer, start time, at time }
struct Shop { id long }
`

func fieldsOf(s *Struct) []string {
	var fields []string
	for _, f := range s.Fields {
		fields = append(fields, f.Name+" "+f.Type.String()+" as "+f.GoName)
	}
	return fields
}

func TestModelOfWindowsAndJoins(t *testing.T) {
	top := mustCheck(t, cascade)
	again, daily, settle, hourly := top.Components[1], top.Components[2], top.Components[3], top.Components[4]
	const start, end = "start time as Start", "end time as End"
	for comp, want := range map[*Component][]string{
		hourly: {"shop_id int64 as ShopID", "key_start time as KeyStart", start, end, "cents int64 as Cents"},
		daily:  {"shop_id int64 as ShopID", start, end, "best []HourlyTotal as Top", "own Shop as Own"},
		settle: {"sale Sale as Sale", "hourly_total *HourlyTotal as HourlyTotal"},
		again:  {"left Settled as Left", "right *Settled as Right"},
	} {
		equal(t, comp.Name, fieldsOf(comp.Outputs[0]), want)
		equal(t, "whether "+comp.Name+" is a source, or can be a function", comp.Source || comp.HasFunc(), false)
		checkOperatorResolved(t, comp)
	}
	equal(t, "order of structs", top.Structs[:4], slices.Concat(again.Outputs, daily.Outputs, settle.Outputs, hourly.Outputs))
	equal(t, "sliding", hourly.Window.Shape, Shape{Kind: ShapeSliding, Length: time.Hour, Every: 7 * time.Minute})
	equal(t, "calendar", daily.Window.Shape, Shape{Kind: ShapeCalendar, Unit: UnitDay, Zone: "Europe/Berlin"})
	equal(t, "within", settle.Join, &Join{Lower: -time.Minute, Upper: 48 * time.Hour})
	equal(t, "tumbling join", again.Join, &Join{Tumbling: &Shape{Kind: ShapeCalendar, Unit: UnitWeek}})
	equal(t, "optional inputs", []bool{settle.Inputs[0].Optional, settle.Inputs[1].Optional}, []bool{false, true})
	equal(t, "sender of failures", settle.Inputs[0].From[0].Name, "charge")
	best := daily.Window.Aggregates[0]
	equal(t, "top", []string{best.Function.String(), best.Paths[0].String()}, []string{"top", "cents"})
	equal(t, "limit", best.Limit, 3)
}

// checkOperatorResolved holds a window or join to what the model says of it.
func checkOperatorResolved(t *testing.T, comp *Component) {
	t.Helper()
	untimed := func(in *Input) bool { return !in.Timed() }
	if len(comp.Outputs) != 1 || comp.Outputs[0].ResultOf != comp || comp.Fused || slices.ContainsFunc(comp.Inputs, untimed) {
		t.Fatalf("%s is not resolved: %+v", comp.Name, comp)
	}
	inputs, fields := 2, 2
	if w := comp.Window; w != nil {
		keys := len(comp.Inputs[0].Keys)
		inputs, fields = 1, keys+2+len(w.Aggregates)
		if w.Shape.Length <= 0 && w.Shape.Unit == 0 || (comp.Key != nil) != (keys > 0) {
			t.Errorf("%s has the shape %+v and the key %+v", comp.Name, w.Shape, comp.Key)
		}
	}
	if len(comp.Inputs) != inputs || len(comp.Outputs[0].Fields) != fields {
		t.Errorf("%s has %d inputs and the fields %q", comp.Name, len(comp.Inputs), fieldsOf(comp.Outputs[0]))
	}
}

func TestTypesOfAggregates(t *testing.T) {
	const head = `topology t; struct In { n short, d duration }
		stream E timed(at) { at time, b byte, u uint32, big uint64, f float, d duration, s string, maybe *integer, inner *In }
		spout s { out E; watermark lag 1s; on_late skip }; window w { in E by global; session 1s; out R { x `
	for aggregate, want := range map[string]string{
		"count": "int64", "first": "E", "last": "E", "list": "[]E", "fold(In)": "In",
		"sum(b)": "int64", "sum(u)": "int64", "sum(big)": "uint64", "sum(f)": "float64", "sum(d)": "duration",
		"avg(b)": "float64", "avg(big)": "float64", "avg(f)": "float64", "avg(d)": "duration",
		"min(b)": "uint8", "min(f)": "float32", "max(s)": "string", "max(at)": "time", "max(d)": "duration",
		"sum(maybe)": "*int64", "min(maybe)": "*int32", "max(inner.n)": "*int16", "avg(inner.d)": "*duration",
		"distinct(maybe, inner, inner.n)": "int64", "top(100000, inner.n)": "[]E", "bottom(1, s)": "[]E",
	} {
		window := mustCheck(t, head+aggregate+" } }").Components[1].Window
		equal(t, aggregate, window.Aggregates[0].Field.Type.String(), want)
	}
}

func TestShapesReadAsWritten(t *testing.T) {
	const head = "topology t; stream E timed(at) { at time }; spout s { out E; watermark lag 1s; on_late skip }; "
	for _, shape := range []string{"tumbling 1m30s", "tumbling 1h", "tumbling month", "tumbling day in Asia/Kolkata", "sliding 7d every 1h10m", "session 10ms"} {
		written := strings.Replace(shape, "Asia/Kolkata", `"Asia/Kolkata"`, 1)
		equal(t, shape, mustCheck(t, head+"window w { in E by global; out R {}; "+written+" }").Components[1].Window.Shape.String(), shape)
	}
	for _, bounds := range []string{"within 0s", "within 10m", "within -1d to -20s", "within 5m to 5m", "tumbling 10s"} {
		equal(t, bounds, mustCheck(t, head+"join j { in E by fields(at); in E by fields(at) as f; out J; "+bounds+" }").Components[1].Join.String(), bounds)
	}
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"Order": "order", "PageView": "page_view", "pageView": "page_view", "page_view": "page_view", "Page_View": "page_view",
		"HTTPRequest": "http_request", "UserID": "user_id", "Q3Bid": "q3_bid", "E": "e",
	} {
		equal(t, name, snakeCase(name), want)
	}
}

func TestNearMissesOfWindowsAndJoinsAreAccepted(t *testing.T) {
	const head = `topology t; stream E timed(at) { n long, at time }; spout s { out E; watermark lag 1s; on_late skip }
		window w { in E by fields(n); tumbling 1m; out W { total count } }; `
	for _, text := range []string{
		"bolt b { in W by none; out W }; bolt c { in failed(W) by none }",
		"bolt b { in E by all }; bolt c { in failed(E) by all }",
		"stream Wrapped timed(w.end) { w W }; bolt b { in W by all; out Wrapped }; window v { in Wrapped by fields(w.n); session 1s; out V { m max(w.total) } }",
		"spout again { out W; watermark lag 1s }; bolt b { in late(W) by all; in W from w, again by all }",
		"struct WTask {}; struct WBolt {}; struct WKey {}; struct WFunc {}; bolt b { in E by custom(w) }",
		"stream F timed(at) { at time, before *V }; bolt b { in E by all; out F }; window v { in F by global; session 1s; out V { n count } }",
		"window v { in E by fields(n); tumbling week\nout V {} }; join j { tumbling day\nin E by fields(n)\nin V by fields(n); out J }",
	} {
		mustCheck(t, head+text)
	}
}

func TestNoWordOfWindowsAndJoinsIsReserved(t *testing.T) {
	words := "window join optional tumbling sliding every session within to day week month out in as by from stream type import parallelism"
	for _, word := range slices.Concat(strings.Fields(words), FunctionNames()) {
		mustCheck(t, strings.ReplaceAll(`topology t
			stream @ timed(at) { @ long, at time }
			spout s { out @; watermark lag 1s; on_late skip }
			window @ {
				tumbling day
				in @ by global
				out R {
					@ distinct(at,
						@)
				}
			}
			window v { in @ by fields(@); session 1s; out V { n top(1, @) } }
			window w { in @ by global; session 1s; out W { @ count as N, m sum(@) } }
			join j { in R from @ by fields(@) optional as @; in V by fields(@); within 1s; out J }`, "@", word))
		mustCheck(t, strings.ReplaceAll(`topology t; stream E timed(at) { at time }; spout s { out E; watermark lag 1s; on_late skip }
			window w {
				in E by global
				session 1s
				out @ {}
			}
			bolt b { in @ by all }`, "@", word))
	}
}

// A result can be stored, as by an ordered input, so its fields follow the renaming of what they come from.
func TestResultHasFormerNames(t *testing.T) {
	top, diagnostics := Check(Source{Path: "t.topo", Data: []byte(`topology t
		struct Shop { id long was number, name string }
		stream Sale timed(at) { shop Shop, begin long was start, at time }
		spout s { out Sale; watermark lag 0s; on_late stop }
		window w { in Sale by fields(shop.id, shop.name, begin); tumbling 1m; out R { sales count was n } }`)})
	if len(diagnostics) > 0 {
		t.Fatal(diagnostics)
	}
	var former []string
	for _, field := range top.Components[1].Outputs[0].Fields {
		former = append(former, field.Was)
	}
	equal(t, "former names", former, []string{"shop_number", "", "key_start", "", "", "n"})
}
