package jetstream

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
)

// An origin may search for a long time before it sends its first message, and with it a lag.
func TestAnOriginThatHasOnlyBeenLinkedIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := originWatch{log: slog.Default()}
		observe := func(active time.Duration) {
			w.observe(&natsjs.StreamInfo{
				Config:    natsjs.StreamConfig{Sources: []*natsjs.StreamSource{{Name: "IN"}}},
				Sources:   []*natsjs.StreamSourceInfo{{Name: "IN", Active: active}},
				TimeStamp: time.Now(),
			})
			time.Sleep(retryPause)
		}
		observe(-1)
		for linked := time.Now().Add(-time.Millisecond); time.Since(linked) < originPatience/2; {
			if observe(time.Since(linked)); w.caughtUp {
				t.Fatalf("caught up %s after the link was made", time.Since(linked))
			}
		}
		observe(0) // a heartbeat
		if observe(retryPause); !w.caughtUp {
			t.Error("not caught up after a heartbeat")
		}
	})
}
