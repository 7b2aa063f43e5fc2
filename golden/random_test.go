package golden

import (
	"flag"
	"fmt"
	"go/types"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/golden/internal/draw"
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

var userNames = []string{"b", "v", "err", "time", "topo", "binary", "cmp"}

var generatedImports = []string{
	"github.com/topoc-dev/topoc/runtime/topo", "github.com/topoc-dev/topoc/runtime/topoimpl",
	"bytes", "cmp", "context", "encoding/binary", "fmt", "maps", "math", "slices", "strings", "time", "time/tzdata", "net/netip", "net/url",
}

// fixSeed makes a run repeatable, unless -rapid.seed asks for another.
func fixSeed(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
}

func anyTopology(t *rapid.T) string {
	if rapid.Bool().Draw(t, "timed") {
		return draw.TimedTopology(t)
	}
	return draw.Topology(t)
}

func anyFolder(t *rapid.T) []string {
	if rapid.Bool().Draw(t, "timed") {
		return draw.TimedFolder(t)
	}
	return draw.Folder(t)
}

func TestRandomTopologiesTypeCheck(t *testing.T) {
	fixSeed(t)
	config := types.Config{Importer: loadImports(t, ".", generatedImports...)}
	rapid.Check(t, func(t *rapid.T) {
		var texts []string
		if rapid.Bool().Draw(t, "shared") {
			texts = anyFolder(t)
		} else {
			texts = []string{anyTopology(t)}
		}
		results := checkFolder(t, texts)
		for _, r := range results {
			for _, custom := range r.Declared.Customs {
				custom.Appends = custom.Type.ImportPath != "" && rapid.Bool().Draw(t, "appends")
			}
		}
		code := generateAll(t, results)
		if err := typeCheck(config, append(code, userCode+foldMethods(results[0].Topology))...); err != nil {
			t.Fatalf("%v\n%s\n%s", err, texts, code)
		}
	})
}

// foldMethods returns the methods that the user would write on the types of folds.
func foldMethods(t *dsl.Topology) (code string) {
	for _, c := range t.Components {
		if c.Window == nil {
			continue
		}
		for _, a := range c.Window.Aggregates {
			if a.Function == dsl.FunctionFold {
				code += fmt.Sprintf("func (*%s) Add(%s) {}\nfunc (*%[1]s) Merge(*%[1]s) {}\n", a.Field.Type.Struct.GoName, c.Inputs[0].Stream.GoName)
			}
		}
	}
	return code
}

func TestSharedOutputIgnoresTopologies(t *testing.T) {
	fixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		texts := anyFolder(t)
		slices.Reverse(texts)
		with, without := checkFolder(t, texts)[:2], checkFolder(t, texts[:2])
		if !slices.Equal(generateAll(t, with), generateAll(t, without)) {
			t.Fatalf("the topology changes the shared output\n%s", texts)
		}
	})
}

func checkFolder(t *rapid.T, texts []string) []dsl.Checked {
	var sources []dsl.Source
	for i, text := range texts {
		sources = append(sources, dsl.Source{Path: fmt.Sprintf("%d.topo", i), Data: []byte(text)})
	}
	results := dsl.CheckFolder(sources)
	for _, r := range results {
		if r.Diagnostics.HasErrors() {
			t.Fatalf("refused: %v\n%s", r.Diagnostics, texts)
		}
	}
	return results
}

func generateAll(t *rapid.T, results []dsl.Checked) []string {
	pkg := codegen.Package{Name: "p", Declared: userNames}
	var files []string
	for _, r := range results {
		var code []byte
		var err error
		if r.Shared != nil {
			code, err = codegen.GenerateShared(r.Shared, pkg)
		} else {
			code, err = codegen.Generate(r.Topology, pkg)
		}
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, string(code))
	}
	return files
}
