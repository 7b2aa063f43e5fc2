package codegen_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/internal/compile"
)

const guardedPath = "github.com/topoc-dev/topoc/codegen/testdata/guard"

// guardedFiles has the text of each Go file in testdata/guard, the generated ones too, by its path there.
type guardedFiles map[string]string

func generateGuarded(t *testing.T) guardedFiles {
	t.Helper()
	result, err := compile.Folder(t.Context(), compile.Request{Dir: "testdata/guard"})
	if err != nil || result.Diagnostics.HasErrors() {
		t.Fatal(err, result)
	}
	files := guardedFiles{}
	for _, f := range result.Files {
		files[filepath.Base(f.Path)] = string(f.New)
	}
	for _, name := range []string{"own.go", "model/model.go", "model/internal/secret/secret.go"} {
		text, err := os.ReadFile("testdata/guard/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	return files
}

// edited replaces a text that the user's files have once.
func (files guardedFiles) edited(t *testing.T, before, after string) guardedFiles {
	t.Helper()
	files, found := maps.Clone(files), 0
	for name, text := range files {
		if !strings.HasSuffix(name, "_topo.go") {
			found, files[name] = found+strings.Count(text, before), strings.Replace(text, before, after, 1)
		}
	}
	if found != 1 {
		t.Fatalf("%q is there %d times", before, found)
	}
	return files
}

// build returns the errors in each file.
func (files guardedFiles) build(t *testing.T, arch string) map[string]string {
	t.Helper()
	imports, err := loadImports()
	if err != nil {
		t.Fatal(err)
	}
	imports, fset, errs := maps.Clone(imports), token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: imports, Sizes: types.SizesFor("gc", arch), Error: func(err error) {
		name, _, _ := strings.Cut(err.Error(), ":")
		errs[name] += err.Error() + "\n"
	}}
	for _, dir := range []string{"model/internal/secret", "model", "."} {
		var syntax []*ast.File
		for name, text := range files {
			if filepath.ToSlash(filepath.Dir(name)) == dir {
				f, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
				if err != nil {
					t.Fatal(err)
				}
				syntax = append(syntax, f)
			}
		}
		path := strings.TrimSuffix(guardedPath+"/"+dir, "/.")
		imports[path], _ = config.Check(path, fset, syntax, nil)
	}
	return errs
}

func TestTheBuildFailsOnceAGoTypeHasChanged(t *testing.T) {
	files := generateGuarded(t)
	for name, edit := range map[string][2]string{
		"new field":            {"\tBase\n", "\tBase\n\tAdded bool\n"},
		"removed field":        {"\tWeight Weight\n", ""},
		"renamed field":        {"Number int64", "Serial int64"},
		"retyped field":        {"Number int64", "Number int"},
		"json tag":             {`json:"number"`, `json:"no"`},
		"topo tag":             {"Items  []Item", "Items []Item `topo:\"-\"`"},
		"embedded, reordered":  {"First, Second", "Second, First"},
		"in a list":            {"SKU string", "SKU, Name string"},
		"in a map's key":       {"Row int8", "Row, Column int8"},
		"behind a pointer":     {"Left int16", "Left int32"},
		"in an unnamed struct": {"Bottom float32", "Bottom float64"},
		"generic":              {"One, Other T", "One, Other, Third T"},
		"type argument":        {"Width int32", "Width int64"},
		"alias":                {"Weight = uint32", "Weight = uint64"},
		"array length":         {"[4]uint16", "[5]uint16"},
		"behind an alias":      {"level uint8", "level uint16"},
		"declared type":        {"Count int32", "Count int64"},
		"state":                {"Text string", "Text, More string"},

		"private: new field":           {"\tFresh bool", "\tFresh bool\n\tAdded string"},
		"private: retyped":             {"Misses uint32", "Misses int32"},
		"private: reordered":           {"Hits, Misses", "Misses, Hits"},
		"private: new promoted field":  {"Author, Editor", "Author, Editor, Reader"},
		"private: promoted, reordered": {"Author, Editor", "Editor, Author"},
		"hidden: a tag":                {`json:"shelf"`, `json:"rack"`},
		"hidden: new field":            {"Grams uint64", "Grams, Pieces uint64"},
		"hidden: array length":         {"[2]part", "[3]part"},
		"internal: in padding":         {"\tsecret.Trace\n", "\tsecret.Trace\n\tAdded bool\n"},
		"internal: retyped":            {"Span int16", "Span uint16"},
		"own: in padding":              {"Flag  bool", "Flag, Added bool"},

		"flat: a pointer": {"UUID [16]byte", "UUID [1]*byte"},
		"flat: a slice":   {"high, low uint64", "high, low []byte"},
	} {
		t.Run(name, func(t *testing.T) {
			errs := files.edited(t, edit[0], edit[1]).build(t, "amd64")
			if got := errs["app_topo.go"]; !strings.Contains(got, "unGoGenerate") && !strings.Contains(got, "does not satisfy comparable") {
				t.Errorf("got the errors %q", errs)
			}
		})
	}
	if errs := files.edited(t, "SKU string", "SKU, Name string").build(t, "amd64"); errs["shared_topo.go"] == "" {
		t.Error("the shared file has no check of its own")
	}

	for name, edit := range map[string][2]string{
		"nothing":                 {"SKU", "SKU"},
		"what does not travel":    {"Anything int", "Anything, More int"},
		"a flat type's privates":  {"high, low uint64", "text string"},
		"a serialized type":       {"Digits []byte", "Digits, More []byte"},
		"a private pointer field": {"next         *Cache", "next map[string]int"},
	} {
		for _, arch := range []string{"amd64", "386"} {
			if errs := files.edited(t, edit[0], edit[1]).build(t, arch); len(errs) > 0 {
				t.Errorf("after a change of %s, on %s: %q", name, arch, errs)
			}
		}
	}

	for _, left := range []string{"GoParts[model.Cache](", `{Name: "Editor"}`, `{Name: "Seal", IsFlat: true}`, "FlatType[model.Token]()"} {
		if !strings.Contains(files["app_topo.go"], left) {
			t.Errorf("the topology has no %s", left)
		}
	}
}
