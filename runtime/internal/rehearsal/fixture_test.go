package rehearsal

import (
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
)

// A fault is what is planted in a connector. The empty one is none.
type fault string

func record(n int) string { return "r" + strconv.Itoa(n) }

// A finding is what a scenario must say of a connector with a fault.
type finding struct {
	fault          fault
	scenario, says string
}

type playFunc func(Scenario, *slog.Logger) error

// playInBubble also fails the test if a goroutine is left.
func playInBubble(t *testing.T, s Scenario, play playFunc) (err error) {
	t.Helper()
	synctest.Test(t, func(*testing.T) { err = play(s, slog.New(slog.DiscardHandler)) })
	return err
}

func wantSound(t *testing.T, scenarios []Scenario, setUp func() playFunc) {
	t.Helper()
	for _, s := range scenarios {
		if err := playInBubble(t, s, setUp()); err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
	}
}

func wantFinding(t *testing.T, scenarios []Scenario, f finding, play playFunc) {
	t.Helper()
	for _, s := range scenarios {
		if s.Name == f.scenario {
			if err := playInBubble(t, s, play); err == nil || !strings.Contains(err.Error(), f.says) {
				t.Errorf("%s: got %v\nwant %q", s.Name, err, f.says)
			}
			return
		}
	}
	t.Fatalf("there is no scenario %q", f.scenario)
}
