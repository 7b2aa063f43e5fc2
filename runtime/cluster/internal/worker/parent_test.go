package worker

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/internal/testservers/natstest"
)

func TestEvictFreesOnlyTheSlotOfThatChild(t *testing.T) {
	ctx, nc, log := WithLeaseTTL(t.Context(), time.Hour), natstest.Server(t).Connect(), slog.New(slog.DiscardHandler)
	o := Options{Job: "job", Workers: 3}
	g, err := openRegistry(ctx, nc, o, time.Hour, log)
	if err != nil {
		t.Fatal(err)
	}
	for slot, c := range []claim{{Process: "live", Child: "1"}, {Process: "dead", Child: "0"}, {Process: "stranger"}} {
		if _, err := put(ctx, g.leases, slotKey(slot), c, 0); err != nil {
			t.Fatal(err)
		}
	}
	for _, child := range []string{"0", "2"} { // the second died before it had a slot
		if err := Evict(ctx, nc, o, child, log); err != nil {
			t.Fatal(err)
		}
	}
	claims, err := g.claims(ctx, o.Workers)
	var holders []string
	for _, c := range claims {
		holders = append(holders, c.Process)
	}
	if want := []string{"live", "", "stranger"}; err != nil || !slices.Equal(holders, want) {
		t.Errorf("the slots are held by %q, %v; want %q", holders, err, want)
	}
}
