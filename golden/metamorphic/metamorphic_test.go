package metamorphic

import (
	"cmp"
	"flag"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/draw"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

const defaultSeed, defaultTopologies = 1, 8

var (
	firstSeed  = flag.Int("seed", defaultSeed, "the seed of the first topology; the others count up from it")
	topologies = flag.Int("topologies", 0, "the number of topologies, in place of each test's own")
)

// topologyCount halves a test's own number in short mode, where compiling for the race detector is slow.
func topologyCount(own int) int {
	if testing.Short() {
		own /= 2
	}
	return cmp.Or(*topologies, own)
}

// A subject is all that one seed gives.
type subject struct {
	seed   int
	source string
	model  *dsl.Topology
	// The first configuration is the plainest, and gives the result that the others must.
	configs []workload.Config
}

func drawSubject(t *testing.T, seed int) *subject {
	t.Helper()
	return newSubject(t, seed, rapid.Custom(draw.Runnable).Example(seed))
}

func newSubject(t *testing.T, seed int, text string, shared ...dsl.Source) *subject {
	t.Helper()
	source := dsl.Source{Path: "random.topo", Data: []byte(text)}
	model, diagnostics := dsl.Check(source, shared...)
	if diagnostics.HasErrors() {
		t.Fatalf("seed %d is refused: %v\n%s", seed, diagnostics, source.Data)
	}
	formatted, _ := dsl.Format(source)
	return &subject{seed: seed, source: string(formatted), model: model, configs: drawConfigs(model, seed)}
}

func TestOneResult(t *testing.T) {
	var subjects []*subject
	for i := range topologyCount(defaultTopologies) {
		subjects = append(subjects, drawSubject(t, *firstSeed+i))
	}
	program := build(t, programFiles(t, subjects))

	var covered coverage
	for _, s := range subjects {
		t.Run(fmt.Sprint("seed=", s.seed), func(t *testing.T) {
			t.Parallel()
			var want workload.Tallies
			for i, config := range s.configs {
				result, err := run[workload.Result](t, program, s, config)
				if i == 0 {
					want = result.Tallies
				}
				if err == nil {
					err = s.judge(config, result, want)
				}
				if err != nil {
					t.Fatal(s.describeFailure(t, i, err))
				}
				covered.add(s, config, result)
			}
		})
	}
	t.Cleanup(func() { covered.check(t, defaultTopologies, features()) })
}
