package model

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
)

// These tests hold the model to examples that can be checked by eye.

func second(n int64) time.Time { return time.Unix(n, 0) }

func TestLateGoesByOwnSplit(t *testing.T) {
	out := newModel().newEmitter(&plan.Component{Lag: 5 * time.Second})
	for i, step := range []struct {
		split         int
		at, watermark time.Time
		late          bool
	}{
		{0, time.Time{}, time.Time{}, true},
		{0, second(-10), time.Time{}, false},
		{0, second(100), second(-15), false},
		{0, second(95), second(95), false},
		{0, second(95).Add(-1), second(95), true},
		{1, second(3), time.Time{}, false},
		{1, time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC), second(-2), true},
		{1, second(-2), second(-2), false},
	} {
		watermark, late := out.judge(event{Tuple: plan.Tuple{At: step.at}, place: place{split: step.split}})
		if late != step.late || !watermark.Equal(step.watermark) {
			t.Errorf("step %d: late is %v at %v, want %v at %v", i, late, watermark, step.late, step.watermark)
		}
	}
}

func TestOrderOfOneInput(t *testing.T) {
	tuple := func(at, num int64, id uint64) plan.Tuple {
		return plan.Tuple{Key: plan.Key{Num: num}, ID: id, At: second(at)}
	}
	want := []event{
		{Tuple: tuple(1, 9, 9)},
		{Tuple: tuple(2, 8, 8), place: place{source: "a", split: 1, path: []int{7}}},
		{Tuple: tuple(2, 7, 7), place: place{source: "b", split: 0, path: []int{5, 1}}},
		{Tuple: tuple(2, 6, 6), place: place{source: "b", split: 0, path: []int{6}}},
		{Tuple: tuple(2, 5, 5), place: place{source: "b", split: 1, path: []int{0}}},
		{Tuple: tuple(2, 4, 1)},
		{Tuple: tuple(2, -3, 2)},
	}
	m, stream := newModel(), &plan.Stream{Fields: []plan.Field{plan.ID, plan.Num}}
	for i, a := range want {
		for _, b := range want[i+1:] {
			if m.compare(stream, &a, &b) >= 0 || m.compare(stream, &b, &a) <= 0 {
				t.Errorf("%v is not before %v", a, b)
			}
		}
	}
}

func TestRepeatingTimerFiresOncePastTheEnd(t *testing.T) {
	c := &plan.Component{Kind: plan.Keyed, States: []plan.State{{}}, Timers: []plan.Timer{{Name: "beat", Period: 4 * time.Second}}}
	m := newModel()
	m.greatest[c] = second(10)
	b := m.newBolt(c, 0)
	b.now = second(2)
	b.timers[0].Set(second(1)) // counts as now
	b.fireBefore(endOfTime)

	var got []int64
	for _, o := range m.Observations[plan.Topic{Of: "timer beat"}] {
		got = append(got, o.At/int64(time.Second))
	}
	if want := []int64{2, 6, 10, 14}; !slices.Equal(got, want) {
		t.Errorf("it fired at %v, want %v", got, want)
	}
}

func TestOnlyCurrentRenews(t *testing.T) {
	b := newModel().newBolt(&plan.Component{States: []plan.State{{TTL: 10 * time.Second}}}, 0)
	state := b.task.Tables[0]
	b.now = second(0)
	*state.Current() = 7
	b.now = second(10)
	got := []uint64{*state.Current()}
	b.now = second(20)
	got = append(got, uint64(state.Len()))
	b.now = second(20).Add(1)
	got = append(got, uint64(state.Len()), *state.Current())
	if diff := cmp.Diff([]uint64{7, 1, 0, 0}, got); diff != "" {
		t.Error(diff)
	}
}
