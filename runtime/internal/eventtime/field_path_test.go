package eventtime

import (
	"testing"
	"time"
)

func TestFieldPath(t *testing.T) {
	type tuple struct {
		Nothing struct{}  `json:"nothing"`
		At      time.Time `json:"at"`
		Header  struct {
			ID   int8      `json:"id"`
			Sent time.Time `json:"sent_at"`
		} `json:"header"`
	}
	for want, field := range map[string]Field[tuple]{
		"at":             FieldOf(func(t *tuple) *time.Time { return &t.At }),
		"header.sent_at": FieldOf(func(t *tuple) *time.Time { return &t.Header.Sent }),
		"":               Derived(func(tuple) int64 { return 0 }),
	} {
		if got := field.Path(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
