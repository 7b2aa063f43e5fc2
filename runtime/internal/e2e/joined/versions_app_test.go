package joined

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/joined/versions/changed"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/joined/versions/first"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/joined/versions/grown"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func order(user string, cents int64, seconds int) event {
	return event{"order", user, cents, at(seconds)}
}
func payment(user string, seconds int) event { return event{"payment", user, 0, at(seconds)} }

// A pulse moves the watermark, and goes to no window or join.
func pulse(seconds int) event { return event{kind: "pulse", at: at(seconds)} }

func (j *job) first() *topo.Topology   { return first.NewJob(firstApp{j}) }
func (j *job) grown() *topo.Topology   { return grown.NewJob(grownApp{j}) }
func (j *job) changed() *topo.Topology { return changed.NewJob(changedApp{j}) }

type firstApp struct{ *job }

func (a firstApp) NewEvents(t *first.EventsTask) (topo.Spout, error) {
	return a.spout(func(e event) {
		switch e.kind {
		case "order":
			t.Out.Order.Emit(first.Order{User: e.key, Shop: "s", Cents: e.id, At: e.at})
		case "payment":
			t.Out.Payment.Emit(first.Payment{User: e.key, At: e.at, Booked: e.at})
		default:
			t.Out.Pulse.Emit(first.Pulse{At: e.at})
		}
	})
}

func (a firstApp) NewReport(*first.ReportTask) (first.ReportBolt, error) {
	return printer[first.Revenue, first.Recent, first.Visit, first.Takings, first.Settled, first.Batched](a), nil
}

type grownApp struct{ *job }

func (a grownApp) NewEvents(t *grown.EventsTask) (topo.Spout, error) {
	return a.spout(func(e event) {
		switch e.kind {
		case "order":
			t.Out.Order.Emit(grown.Order{User: e.key, Shop: "s", Cents: e.id, At: e.at, Note: "new"})
		case "payment":
			t.Out.Payment.Emit(grown.Payment{User: e.key, At: e.at, Booked: e.at})
		default:
			t.Out.Pulse.Emit(grown.Pulse{At: e.at})
		}
	})
}

func (a grownApp) NewReport(*grown.ReportTask) (grown.ReportBolt, error) {
	return printer[grown.Revenue, grown.Recent, grown.Visit, grown.Takings, grown.Settled, grown.Batched](a), nil
}

type changedApp struct{ *job }

func (a changedApp) NewEvents(t *changed.EventsTask) (topo.Spout, error) {
	return a.spout(func(e event) { t.Out.Order.Emit(changed.Order{User: e.key, Shop: "s", Cents: e.id, At: e.at}) })
}

func (a changedApp) NewReport(*changed.ReportTask) (changed.ReportBolt, error) {
	return printer[changed.Revenue, changed.Recent, changed.Visit, changed.Takings, changed.Settled, changed.Batched](a), nil
}

// A printer is the bolt report, for a version's types of results.
type printer[A, B, C, D, E, F any] struct{ *job }

func (p printer[A, _, _, _, _, _]) OnRevenue(_ context.Context, r A) error {
	return p.print("revenue", r)
}
func (p printer[_, B, _, _, _, _]) OnRecent(_ context.Context, r B) error {
	return p.print("recent", r)
}
func (p printer[_, _, C, _, _, _]) OnVisit(_ context.Context, r C) error { return p.print("visit", r) }
func (p printer[_, _, _, D, _, _]) OnTakings(_ context.Context, r D) error {
	return p.print("takings", r)
}
func (p printer[_, _, _, _, E, _]) OnSettled(_ context.Context, r E) error {
	return p.print("settled", r)
}
func (p printer[_, _, _, _, _, F]) OnBatched(_ context.Context, r F) error {
	return p.print("batched", r)
}

var (
	jsonKey  = regexp.MustCompile(`"\w+":`)
	jsonTime = regexp.MustCompile(`2000-[^"]*`)
)

// print notes the values of a result, as in "takings {a 0s 1m0s 2}".
func (j *job) print(name string, result any) error {
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	text := jsonTime.ReplaceAllStringFunc(jsonKey.ReplaceAllString(string(data), ""), func(stamp string) string {
		t, _ := time.Parse(time.RFC3339Nano, stamp)
		return show(t)
	})
	return j.note("%s %s", name, strings.NewReplacer(`""`, "-", `"`, "", ",", " ").Replace(text))
}
