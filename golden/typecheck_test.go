package golden

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"testing"

	"golang.org/x/tools/go/packages"
)

func typeCheck(config types.Config, texts ...string) error {
	fset := token.NewFileSet()
	var files []*ast.File
	for i, text := range texts {
		file, err := parser.ParseFile(fset, fmt.Sprintf("%d.go", i), text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	_, err := config.Check("p", fset, files, nil)
	return err
}

type importer []*packages.Package

func (all importer) Import(path string) (*types.Package, error) {
	i := slices.IndexFunc(all, func(p *packages.Package) bool { return p.PkgPath == path })
	if i < 0 {
		return nil, fmt.Errorf("generated code is not expected to import %s", path)
	}
	return all[i].Types, nil
}

func loadImports(t *testing.T, dir string, paths ...string) importer {
	t.Helper()
	return load(t, dir, packages.NeedTypes, paths...)
}

func load(t *testing.T, dir string, mode packages.LoadMode, patterns ...string) []*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | mode, Dir: dir}, patterns...)
	must(t, err)
	if packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		t.Fatalf("%v do not load", patterns)
	}
	return loaded
}

// typeCheckModule checks packages that do not import each other. The compiler would
// take seconds for each, to instantiate the runtime's generic code.
func typeCheckModule(t *testing.T, dir string) {
	t.Helper()
	all, imports := load(t, dir, packages.NeedFiles|packages.NeedImports, "./..."), map[string]*packages.Package{}
	for _, p := range all {
		maps.Copy(imports, p.Imports)
	}
	config := types.Config{Importer: loadImports(t, dir, slices.Sorted(maps.Keys(imports))...)}
	for _, p := range all {
		var texts []string
		for _, path := range p.GoFiles {
			text, err := os.ReadFile(path)
			must(t, err)
			texts = append(texts, fmt.Sprintf("//line %s:1\n%s", path, text))
		}
		if err := typeCheck(config, texts...); err != nil {
			t.Error(err)
		}
	}
}
