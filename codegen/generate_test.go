package codegen_test

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/compile"
)

const (
	implPath = "github.com/topoc-dev/topoc/runtime/topoimpl"
	minimal  = "topology app\nstream S { n long }\nspout src { out S }\n"
)

func check(t *testing.T, source string) *dsl.Topology {
	t.Helper()
	topology, diags := dsl.Check(dsl.Source{Path: "app.topo", Data: []byte(source)})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return topology
}

// generate also checks that the output is formatted, and the same a second time.
func generate(t *testing.T, topology *dsl.Topology, pkg codegen.Package) string {
	t.Helper()
	out, err := codegen.Generate(topology, pkg)
	if err != nil {
		t.Fatal(err)
	}
	if formatted, err := format.Source(out); err != nil || !bytes.Equal(formatted, out) {
		t.Fatalf("gofmt would change the output (%v):\n%s", err, out)
	}
	if again, _ := codegen.Generate(topology, pkg); !bytes.Equal(again, out) {
		t.Fatal("a second run gave other output")
	}
	return string(out)
}

type importer map[string]*types.Package

func (m importer) Import(path string) (*types.Package, error) {
	if m[path] == nil {
		return nil, fmt.Errorf("%s is not loaded", path)
	}
	return m[path], nil
}

var loadImports = sync.OnceValues(func() (importer, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		"bytes", "cmp", "context", "encoding/binary", "fmt", "maps", "math", "net/netip", "slices", "strings", "sync", "time", "time/tzdata", "unsafe",
		implPath, "github.com/topoc-dev/topoc/runtime/topo")
	m := importer{}
	for _, p := range loaded {
		m[p.PkgPath] = p.Types
	}
	return m, err
})

// typeCheck returns the first error in a package made of the sources.
func typeCheck(t *testing.T, sources ...string) error {
	t.Helper()
	imports, err := loadImports()
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		f, err := parser.ParseFile(fset, "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, f)
	}
	_, err = (&types.Config{Importer: imports}).Check("app", fset, files, nil)
	return err
}

func TestAMessageThatGainsMarshallingIsRefused(t *testing.T) {
	topology := check(t, "topology app\ntype Note = *Note\nstream S { n long }\nspout src { out S; state note Note }\n")
	topology.Customs[0].Protobuf = true
	stored := checkpoint.Checkpoint{Manifest: checkpoint.Manifest{Schema: codegen.Schema(topology, nil)}}
	topology.Customs[0].Protobuf = false
	if _, err := stored.Migration(codegen.Schema(topology, nil), nil); err == nil || !strings.Contains(err.Error(), "was *Note as protobuf, and is now *Note;") {
		t.Errorf("got error %v", err)
	}
}

func TestFormatSuiteIsUpToDate(t *testing.T) {
	result, err := compile.Folder(t.Context(), compile.Request{Dir: "../runtime/internal/e2e/format"})
	if err != nil || len(result.Files) == 0 {
		t.Fatal(err, result)
	}
	for _, f := range result.Files {
		if string(f.New) != strings.ReplaceAll(string(f.Old), "\r\n", "\n") {
			t.Error("run go generate ./runtime/internal/e2e/format")
		}
	}
}

func TestVersionGuardSaysWhatToUpgrade(t *testing.T) {
	out := generate(t, check(t, minimal), codegen.Package{Name: "app"})
	if err := typeCheck(t, out); err != nil {
		t.Fatal(err)
	}
	stated := regexp.MustCompile(`(MaxVersion - )\d+|\d+( - topoimpl.MinVersion)`)
	for version, want := range map[string]string{
		"1000": "RuntimeIsTooOldUpgradeTheTopocModule",
		"0":    "GeneratedCodeIsTooOldUpgradeTopocAndRegenerate",
	} {
		err := typeCheck(t, stated.ReplaceAllString(out, "${1}"+version+"${2}"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("code of version %s: got %v, want an error with %s", version, err, want)
		}
	}
}

func TestOnlyEventTimeNeedsVersion2(t *testing.T) {
	for more, want := range map[string]string{
		"bolt b { in S by fields(n); state ttl long keyed }":                                "1",
		"bolt b { in S by fields(n); state n long keyed ttl 1s clock }":                     "2",
		"bolt b { in S by fields(n); timer t clock }":                                       "2",
		"stream T timed(at) { at time }; spout t { out T; watermark lag 0s; on_late stop }": "2",
	} {
		if out := generate(t, check(t, minimal+more), codegen.Package{Name: "app"}); !strings.Contains(out, "MaxVersion - "+want+"\n") {
			t.Errorf("%q does not ask for version %s", more, want)
		}
	}
}

// Comparisons import package cmp, but only where there are some.
func TestAnImportNamedCmpKeepsItsName(t *testing.T) {
	source := minimal + "import \"example.com/cmp\"\ntype M = cmp.Money\nstruct P { m M }\n"
	if out := generate(t, check(t, source), codegen.Package{Name: "app"}); !strings.Contains(out, " cmp.Money ") {
		t.Errorf("the import was renamed:\n%s", out)
	}
}

func TestUsersNamesAreNeverHidden(t *testing.T) {
	names := strings.Fields(`t t2 b c d f i i2 k k2 n p v v2 x ok err src ctx now task text sender targets
		a u r other place start end left right pair fields change value at key topo topoimpl time time2 context binary fmt maps math slices netip cmp strings bytes`)
	var source, fields, user strings.Builder
	source.WriteString("topology app\nimport ip \"net/netip\"\ntype Addr = ip.Addr\nenum E { a }\n")
	user.WriteString("package app\n")
	for i, name := range names {
		fmt.Fprintf(&source, "type T%d = %s\ntype P%[1]d = *%[2]s\n", i, name)
		fmt.Fprintf(&fields, "a%d T%[1]d; b%[1]d map[string]map[string][][]*P%[1]d\n", i)
		fmt.Fprintf(&user, "type %s struct{}\nfunc (*%[1]s) MarshalBinary() ([]byte, error) { return nil, nil }\n", name)
		fmt.Fprintf(&user, "func (*%s) UnmarshalBinary([]byte) error { return nil }\n", name)
	}
	fmt.Fprintf(&source, `stream S timed(at) { at time; e E; x double; addr Addr; s string; raw bytes; %s }
		spout from { out S; watermark lag 1s; on_late skip }
		bolt one { in S by fields(a0, a2, at) ordered; timer due }
		bolt two { in S by custom(route); tick 1s }
		window w { in S by fields(a0, x); sliding 2s every 1s; out W { d distinct(a1, raw); mean avg(x); best top(1, at); all list; f first } }
		join j { in S by fields(a1) as l; in failed(S) from one by fields(a1) optional; within 1s; out J }`, &fields)

	for _, declared := range [][]string{nil, names} {
		out := generate(t, check(t, source.String()), codegen.Package{Name: "app", Declared: declared})
		if err := typeCheck(t, out, user.String()); err != nil {
			t.Error(err)
		}
	}
}

func TestImportsAvoidDeclaredNames(t *testing.T) {
	out := generate(t, check(t, minimal), codegen.Package{Name: "app", Declared: []string{"topo", "topo2", "fmt"}})
	if err := typeCheck(t, out, "package app\nvar topo, topo2, fmt int"); err != nil {
		t.Error(err)
	}
}

func TestEmptyEnum(t *testing.T) {
	source := minimal + "enum E {}\nstream T { e E, m map[E]E }\nspout t { out T }\nbolt b { in T by fields(e) }\n"
	if err := typeCheck(t, generate(t, check(t, source), codegen.Package{Name: "app"})); err != nil {
		t.Error(err)
	}
}

func TestPackageDoesNotImportItself(t *testing.T) {
	source := minimal + "import \"example.com/app\"\ntype M = app.Money\nstruct P { m M }\n"
	out := generate(t, check(t, source), codegen.Package{Name: "app", Path: "example.com/app"})
	if err := typeCheck(t, out, "package app\ntype Money int"); err != nil {
		t.Error(err)
	}
}

func TestStructsWithNoContent(t *testing.T) {
	topology := check(t, `topology app
		struct None {}
		stream Ping {}
		stream S timed(at) { a None; b Ping; c *None; d []Ping; e map[bool]None; f [][]None; g string; at time }
		spout src { out S, Ping; watermark lag 0s; on_late stop }
		bolt one { in S by fields(a) ordered; timer t }
		bolt two { in S by fields(a, b); timer t clock }
		bolt sink { in S by fields(c, d, f, g, a); in Ping by all }`)
	if err := typeCheck(t, generate(t, topology, codegen.Package{Name: "app"})); err != nil {
		t.Error(err)
	}
}

func TestOutputIsLinearInNestedStructs(t *testing.T) {
	size := func(depth int) int {
		source := "topology app\nstruct L0 { b bytes }\n"
		for i := range depth {
			source += fmt.Sprintf("struct L%d { a L%d; b L%[2]d }\n", i+1, i)
		}
		source += fmt.Sprintf("stream S timed(at) { l L%d; at time }\nspout src { out S; watermark lag 0s; on_late stop }\nbolt sink { in S by fields(l) ordered }", depth)
		return len(generate(t, check(t, source), codegen.Package{Name: "app"}))
	}
	if small, large := size(4), size(8); large > 2*small {
		t.Errorf("twice the depth took the output from %d to %d bytes", small, large)
	}
}

func TestInvalidPackageName(t *testing.T) {
	for _, name := range []string{"", "_", "func", "my-app", "a\nvar x int"} {
		if _, err := codegen.Generate(check(t, minimal), codegen.Package{Name: name}); err == nil {
			t.Errorf("accepted the package name %q", name)
		}
	}
}
