package aggregates

import (
	"context"
	"encoding"
	"strings"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func TestEveryKeyFindsItsTaskAfterARescale(t *testing.T) {
	var r keyResults
	input := keysInput()
	resume, stored := r.suspend(t, NewGrouped(&r), input[:100], keyTasks(2)...)
	if !strings.Contains(stored, `"name": "end"`) && !strings.Contains(stored, `"name":"end"`) {
		t.Errorf("the checkpoint does not show the fields of a packed key:\n%s", stored)
	}
	if err := r.run(t, NewGrouped(&r), input[100:], append(keyTasks(5), resume)...); err != nil {
		t.Fatal(err)
	}
	r.check(t)
}

// A worker reads only the hashes of its own tasks, which it works out from the stored keys.
func TestEveryKeyFindsItsWorkerAfterARescale(t *testing.T) {
	var r keyResults
	input, workers := keysInput(), mesh.WithStore(t, 5).Option()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	r.source = source[Keys]{input[:100], stop}
	if err := NewGrouped(&r).Run(ctx, append(keyTasks(2), quiet, workers)...); err != nil {
		t.Fatal(err)
	}
	if err := r.run(t, NewGrouped(&r), input[100:], append(keyTasks(5), workers)...); err != nil {
		t.Fatal(err)
	}
	r.check(t)
}

// valueResults runs the topology values.
type valueResults struct {
	source[Sample]
	all []encoding.BinaryMarshaler
}

func (r *valueResults) NewSamples(t *SamplesTask) (topo.Spout, error) {
	return r.spout(t.Out.Sample), nil
}
func (r *valueResults) NewSave(*SaveTask) (SaveBolt, error) { return r, nil }

func (r *valueResults) keep(result encoding.BinaryMarshaler) error { return keep(&r.all, result) }

func (r *valueResults) OnSums(_ context.Context, t Sums) error         { return r.keep(t) }
func (r *valueResults) OnMeans(_ context.Context, t Means) error       { return r.keep(t) }
func (r *valueResults) OnExtremes(_ context.Context, t Extremes) error { return r.keep(t) }
func (r *valueResults) OnRanks(_ context.Context, t Ranks) error       { return r.keep(t) }
func (r *valueResults) OnPlaces(_ context.Context, t Places) error     { return r.keep(t) }
func (r *valueResults) OnFolds(_ context.Context, t Folds) error       { return r.keep(t) }

func TestEveryAggregateGoesOnAfterARestart(t *testing.T) {
	var input []Sample
	for i := range int64(200) {
		n := i * 37 % 101
		s := Sample{ID: -i, N: n, X: float64(n), Took: time.Duration(-n), Seen: noon.Add(time.Duration(n)), Tags: []string{longText[:n]}, At: noon.Add(time.Duration(n%3) * 25 * time.Second)}
		if n%2 == 0 {
			s.Extra = extra(n, 0.5)
		}
		input = append(input, s)
	}
	var straight, restarted valueResults
	if err := straight.run(t, NewValues(&straight), input); err != nil {
		t.Fatal(err)
	}
	resume, _ := restarted.suspend(t, NewValues(&restarted), input[:120])
	if err := restarted.run(t, NewValues(&restarted), input[120:], resume); err != nil {
		t.Fatal(err)
	}
	// One window slides, and so has five results.
	if len(straight.all) != 10 {
		t.Errorf("got %d results", len(straight.all))
	}
	same(t, restarted.all, straight.all...)
}

type before struct{ source[OldVisit] }

func (b *before) NewOldVisits(t *OldVisitsTask) (topo.Spout, error) {
	return b.spout(t.Out.OldVisit), nil
}

func (*before) NewIgnore(*IgnoreTask) (IgnoreBolt, error) {
	return IgnoreFunc(func(context.Context, OldTraffic) error { return nil }), nil
}

type after struct {
	source[NewVisit]
	traffic []NewTraffic
}

func (a *after) NewNewVisits(t *NewVisitsTask) (topo.Spout, error) {
	return a.spout(t.Out.NewVisit), nil
}

func (a *after) NewPrint(*PrintTask) (PrintBolt, error) {
	return PrintFunc(func(_ context.Context, t NewTraffic) error { return keep(&a.traffic, t) }), nil
}

func TestOpenWindowsFollowAppendedFields(t *testing.T) {
	var old before
	resume, _ := old.suspend(t, NewBefore(&old), []OldVisit{{OldSite{"a"}, OldSite{"home"}, noon}})

	stored := NewVisit{Site: NewSite{Host: "a"}, Page: NewSite{Host: "home"}, At: noon}
	again := NewVisit{Site: stored.Site, Page: stored.Page, At: noon.Add(1), User: "u"}
	other := NewVisit{Site: NewSite{"a", []int64{80}}, At: noon}
	var now after
	if err := now.run(t, NewAfter(&now), []NewVisit{again, other}, resume); err != nil {
		t.Fatal(err)
	}
	end := noon.Add(time.Minute)
	same(t, now.traffic, NewTraffic{stored.Site, noon, end, 1, []NewVisit{again, stored}, stored}, NewTraffic{other.Site, noon, end, 1, []NewVisit{other}, other})
}
