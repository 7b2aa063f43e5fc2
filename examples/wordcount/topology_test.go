package main

import (
	"io"
	"slices"
	"testing"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

func TestSplit(t *testing.T) {
	split := topotest.Start(t, NewWordcount(&app{}), "split")
	if err := topotest.Send(split, Line{Text: "to be"}); err != nil {
		t.Fatal(err)
	}
	if got := topotest.Emitted[Word](split); !slices.Equal(got, []Word{{"to"}, {"be"}}) {
		t.Errorf("got %v", got)
	}
}

func TestCounts(t *testing.T) {
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		var counts []Count
		err := NewWordcount(&app{out: io.Discard}).Run(t.Context(), mode,
			topotest.Replace("lines", Line{Text: "to be or"}, Line{Text: "not to be"}),
			topotest.Collect(&counts))
		if err != nil {
			t.Fatal(err)
		}
		topotest.GoldenSorted(t, "testdata/counts.jsonl", counts)
	})
}
