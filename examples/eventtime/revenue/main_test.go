package main

import (
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topotest"
)

func TestTotals(t *testing.T) {
	start := time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC)
	end := start.Add(5 * time.Minute)
	totals := topotest.Start(t, NewRevenue(&app{}), "totals")
	if err := topotest.Send(totals, Order{"books", 300, start}, Order{"books", 900, end}); err != nil {
		t.Fatal(err)
	}
	if err := totals.Advance(end); err != nil {
		t.Fatal(err)
	}
	want := []Total{{Category: "books", Start: start, End: end, Orders: 1, Cents: 300}}
	if got := topotest.Emitted[Total](totals); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
