package main

import (
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/topotest"
)

func TestDeadline(t *testing.T) {
	placed := time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC)
	due := placed.Add(15 * time.Minute)
	watch := topotest.Start(t, NewTimeout(&app{}), "watch")
	if err := topotest.Send(watch, Event{Order: "o1", Step: StepPlaced, At: placed}); err != nil {
		t.Fatal(err)
	}
	expect := func(watermark time.Time, want ...Unpaid) {
		t.Helper()
		if err := watch.Advance(watermark); err != nil {
			t.Fatal(err)
		}
		if got := topotest.Emitted[Unpaid](watch); !slices.Equal(got, want) {
			t.Errorf("at %v: got %v, want %v", watermark, got, want)
		}
	}
	expect(due) // a payment at this very time may still come
	expect(due.Add(time.Nanosecond), Unpaid{Order: "o1", Due: due})
}
