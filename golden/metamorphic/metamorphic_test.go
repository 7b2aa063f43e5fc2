package metamorphic

import (
	"cmp"
	"flag"
	"fmt"
	"path"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/draw"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
	"github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"
	"github.com/topoc-dev/topoc/golden/metamorphic/workload"
)

const defaultSeed, defaultTopologies = 1, 8

// runnableSalt is chosen so that the default seeds cover all of [features].
const runnableSalt = 56

var (
	firstSeed  = flag.Int("seed", defaultSeed, "the seed of the first topology; the others count up from it")
	topologies = flag.Int("topologies", 0, "the number of topologies, in place of each test's own")
)

// topologyCount is a quarter of a test's own number in short mode, where compiling for the race detector is slow.
func topologyCount(own int) int {
	if testing.Short() {
		own = (own + 3) / 4
	}
	return cmp.Or(*topologies, own)
}

// A subject is all that one seed gives.
type subject struct {
	seed int
	// source is for a failure to show, and outline for the program to read.
	source, outline string
	model           *dsl.Topology
	// goCode has the files of the user's Go types, by their paths within the program.
	goCode files
	// The first configuration is the plainest, and gives the result that the others must.
	configs []workload.Config
}

var loadImports = sync.OnceValues(func() (gocode.Imports, error) {
	return gocode.Load(append(draw.GoImports(), ownPath+"/workload", plan.ImportPath)...)
})

func drawSubject(t *testing.T, seed int) *subject {
	t.Helper()
	dir := fmt.Sprint("seed", seed)
	modelPath := path.Join(programPath, dir, "model")
	drawn := rapid.Custom(func(t *rapid.T) draw.Drawn { return draw.Runnable(t, modelPath) }).Example(runnableSalt + seed)
	imports, err := loadImports()
	must(t, err)
	imports, err = imports.With(modelPath, drawn.Model)
	must(t, err)
	checked, err := imports.Check(drawn.Sources, path.Join(programPath, dir), drawn.Own, customTypes)
	if err != nil {
		t.Fatalf("seed %d: %v\n%s", seed, err, drawn)
	}
	s := newSubject(seed, drawn.Sources[0], checked[0].Topology)
	s.outline = outline(s.source, s.model)
	s.source += "\n" + drawn.Own + "\n" + drawn.Model
	s.goCode = files{dir + "/own.go": []byte(drawn.Own), dir + "/custom.go": []byte(customTypes), dir + "/model/model.go": []byte(drawn.Model)}
	return s
}

func newSubject(seed int, text string, model *dsl.Topology) *subject {
	formatted, _ := dsl.Format(dsl.Source{Data: []byte(text)})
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
