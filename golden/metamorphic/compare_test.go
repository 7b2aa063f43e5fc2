package metamorphic

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

// judge returns what is wrong with a result.
func (s *subject) judge(config workload.Config, got workload.Result, want workload.Tallies) error {
	if diff := cmp.Diff(want, got.Tallies); diff != "" {
		return fmt.Errorf("the result differs (-configuration 0 +this one):\n%s", diff)
	}
	return errors.Join(s.checkArrivals(got.Tallies, got.Runs[0].Records), checkResumptions(config.Runs, got.Runs))
}

// checkArrivals requires that each subscription to a spout got all of its
// records. Further down, routers and failures decide how many tuples come.
func (s *subject) checkArrivals(tallies workload.Tallies, records uint64) error {
	for _, bolt := range s.model.Components {
		for _, in := range bolt.Inputs {
			for _, sender := range in.From {
				name := workload.Arrivals(bolt, in, sender)
				if got := tallies[name].Count; sender.Spout && in.Grouping != dsl.GroupingCustom && got != records {
					return fmt.Errorf("%s got %d tuples for %d records", name, got, records)
				}
			}
		}
	}
	return nil
}

// checkResumptions requires that each restart went on from the middle of the input.
func checkResumptions(runs []workload.Run, traces []workload.Trace) error {
	for i := 1; i < len(runs); i++ {
		ending, before, from := runs[i-1].Ending, traces[i-1], traces[i].From
		ok := before.From < from && from <= before.To && from < before.Records
		switch ending {
		case workload.Stop:
			ok = ok && from == before.To
		case workload.FailInNext:
			ok = ok && from < before.To
		case workload.FailInDrain:
			ok = before.From <= from && from <= before.To
		case workload.Finish:
			ok = from >= before.Records && traces[i].To == before.To
		}
		if !ok {
			return fmt.Errorf("run %d read from %d to %d of %d records and was to %s, but the next started at %d",
				i-1, before.From, before.To, before.Records, ending, from)
		}
	}
	return nil
}

func (s *subject) describeFailure(t *testing.T, number int, err error) string {
	var text strings.Builder
	config := s.configs[number]
	fmt.Fprintf(&text, "%v\n\nseed %d, configuration %d, GOMAXPROCS %d:\n", err, s.seed, number, config.Procs)
	for i, run := range config.Runs {
		line, _ := json.Marshal(run) // it has no value that can fail
		fmt.Fprintf(&text, "run %d: %s\n", i, line)
	}
	fmt.Fprintf(&text, "\n%s\nTo repeat it:\n\tgo test", s.source)
	if hasRaceDetector() {
		text.WriteString(" -race")
	}
	if testing.Short() {
		text.WriteString(" -short")
	}
	test, _, _ := strings.Cut(t.Name(), "/")
	fmt.Fprintf(&text, " ./golden/metamorphic -run %s -seed %d -topologies 1 -count 10 -failfast", test, s.seed)
	return text.String()
}
