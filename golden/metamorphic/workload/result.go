package workload

import (
	"fmt"

	"github.com/topoc-dev/topoc/dsl"
)

// A Result is what came of a [Config].
type Result struct {
	// Tallies must be the same for every configuration.
	Tallies Tallies
	// Runs do depend on the configuration, and show that it did what it says.
	Runs []Trace
}

// A Trace is what happened in one run.
type Trace struct {
	// The first task of the first spout went From one position To another, of Records.
	From, To, Records uint64
	// Ticks counts those that had tuples to emit.
	Ticks int
	// RestoredKeys counts the keys that each bolt started with.
	RestoredKeys map[string]int
}

// A Tally sums up digests, in any order.
type Tally struct{ Count, Sum uint64 }

// Tallies are filed by what they count.
type Tallies map[string]Tally

func (t Tallies) add(name string, count, sum uint64) {
	old := t[name]
	t[name] = Tally{old.Count + count, old.Sum + sum}
}

func (t Tallies) merge(other Tallies) {
	for name, tally := range other {
		t.add(name, tally.Count, tally.Sum)
	}
}

// Arrivals names the tally of the tuples that a subscription got from a sender.
func Arrivals(bolt *dsl.Component, in *dsl.Input, sender *dsl.Component) string {
	return fmt.Sprintf("%s.%s from %s", bolt.Name, in.Handler, sender.Name)
}

// Retries names the tally of the tuples that a bolt tried more than once.
func Retries(bolt *dsl.Component) string { return bolt.Name + " retried" }

// Losses names the tally of the tuples that a bolt gave up on.
func Losses(bolt *dsl.Component) string { return bolt.Name + " gave up" }
