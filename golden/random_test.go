package golden

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/draw"
	"github.com/topoc-dev/topoc/golden/internal/gocode"
)

// userCode declares the custom types of random topologies, under names that
// generated code would like for its locals and imports.
const userCode = `package p

type b struct{}

func (*b) MarshalBinary() ([]byte, error) { return nil, nil }
func (*b) UnmarshalBinary([]byte) error   { return nil }

type v []string

type err struct{}

func (*err) Append(dst []byte, _ v) ([]byte, error) { return dst, nil }
func (*err) Decode([]byte) (v, error)               { return nil, nil }

var time, topo, binary, cmp int
`

var randomPackage = codegen.Package{Name: "p", Path: "example.com/p", Declared: []string{"b", "v", "err", "time", "topo", "binary", "cmp"}}

var generatedImports = []string{
	"github.com/topoc-dev/topoc/runtime/topo", "github.com/topoc-dev/topoc/runtime/topoimpl",
	"bytes", "cmp", "context", "encoding/binary", "fmt", "maps", "math", "slices", "strings", "time", "time/tzdata", "unsafe",
}

var randomImports = sync.OnceValues(func() (gocode.Imports, error) {
	return gocode.Load(slices.Concat(generatedImports, draw.GoImports())...)
})

// defaultSeed is chosen so that its topologies have all of [randomUses].
const defaultSeed = "2"

// fixSeed makes a run repeatable, unless -rapid.seed asks for another. It reports whether the run is the default one.
func fixSeed(t *testing.T) bool {
	seed, checks := flag.Lookup("rapid.seed"), flag.Lookup("rapid.checks")
	if seed.Value.String() == "0" {
		must(t, seed.Value.Set(defaultSeed))
	}
	return seed.Value.String() == defaultSeed && checks.Value.String() == checks.DefValue && !testing.Short()
}

func anyTopology(t *rapid.T) draw.Drawn {
	if rapid.Bool().Draw(t, "timed") {
		return draw.TimedTopology(t)
	}
	return draw.Topology(t)
}

func anyFolder(t *rapid.T) draw.Drawn {
	if rapid.Bool().Draw(t, "timed") {
		return draw.TimedFolder(t)
	}
	return draw.Folder(t)
}

// randomUses must each be in some topology of the default seed.
func randomUses() []string {
	var uses []string
	for _, place := range []gocode.Place{gocode.BoltInput, gocode.State, gocode.WindowInput, gocode.JoinInput} {
		uses = append(uses, place.Has(gocode.Traits()...)...)
	}
	for _, place := range []gocode.Place{gocode.BoltKey, gocode.WindowKey, gocode.JoinKey} {
		uses = append(uses, place.Has(gocode.Struct, gocode.Named, gocode.UUID, gocode.Decimal, gocode.ImmutableDecimal)...)
	}
	for _, f := range []dsl.Function{dsl.FunctionSum, dsl.FunctionMin, dsl.FunctionMax} {
		uses = append(uses, gocode.Aggregate(f).Has(gocode.Decimal, gocode.ImmutableDecimal)...)
	}
	return uses
}

func TestRandomTopologiesTypeCheck(t *testing.T) {
	isDefault := fixSeed(t)
	missed := randomUses()
	rapid.Check(t, func(t *rapid.T) {
		var drawn draw.Drawn
		if rapid.Bool().Draw(t, "shared") {
			drawn = anyFolder(t)
		} else {
			drawn = anyTopology(t)
		}
		results, imports := checkFolder(t, drawn, drawn.Sources...)
		for _, r := range results {
			for _, custom := range r.Declared.Customs {
				custom.Appends = custom.Appends && rapid.Bool().Draw(t, "appends")
			}
		}
		code, topology := generateAll(t, results), results[0].Topology
		if _, err := imports.With(randomPackage.Path, append(code, drawn.Own, userCode, foldMethods(topology))...); err != nil {
			t.Fatalf("%v\n%s\n%s", err, drawn, code)
		}
		for _, c := range topology.Components {
			uses := gocode.Uses(c)
			missed = slices.DeleteFunc(missed, func(use string) bool { return slices.Contains(uses, use) })
		}
	})
	if isDefault && len(missed) > 0 {
		t.Errorf("no topology has these; draw them more often, or change defaultSeed: %s", strings.Join(missed, ", "))
	}
}

// foldMethods returns a file with the methods that the user would write on the types of folds.
func foldMethods(t *dsl.Topology) string {
	code := fmt.Sprintf("package p\nimport %q\nvar _ model.Cell\n", draw.ModelPath)
	for _, c := range t.Components {
		if c.Window == nil {
			continue
		}
		for _, a := range c.Window.Aggregates {
			if a.Function == dsl.FunctionFold {
				code += fmt.Sprintf("func (*%s) Add(%s) {}\nfunc (*%[1]s) Merge(*%[1]s) {}\n", a.Field.Type.Struct.GoName, gocode.Spell(c.Inputs[0].Stream))
			}
		}
	}
	return code
}

func TestSharedOutputIgnoresTopologies(t *testing.T) {
	fixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		drawn := anyFolder(t)
		slices.Reverse(drawn.Sources)
		with, _ := checkFolder(t, drawn, drawn.Sources...)
		without, _ := checkFolder(t, drawn, drawn.Sources[:2]...)
		if !slices.Equal(generateAll(t, with[:2]), generateAll(t, without)) {
			t.Fatalf("the topology changes the shared output\n%s", drawn)
		}
	})
}

// checkFolder checks sources with the Go code that was drawn, and returns what their output may import.
func checkFolder(t *rapid.T, drawn draw.Drawn, sources ...string) ([]dsl.Checked, gocode.Imports) {
	imports, err := randomImports()
	if err == nil {
		imports, err = imports.With(draw.ModelPath, drawn.Model)
	}
	var results []dsl.Checked
	if err == nil {
		results, err = imports.Check(sources, randomPackage.Path, drawn.Own, userCode)
	}
	if err != nil {
		drawn.Sources = sources
		t.Fatalf("%v\n%s", err, drawn)
	}
	return results, imports
}

func generateAll(t *rapid.T, results []dsl.Checked) []string {
	var files []string
	for _, r := range results {
		var code []byte
		var err error
		if r.Shared != nil {
			code, err = codegen.GenerateShared(r.Shared, randomPackage)
		} else {
			code, err = codegen.Generate(r.Topology, randomPackage)
		}
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(code))
	}
	return files
}
