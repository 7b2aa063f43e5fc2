// Package gocode gives random topologies their Go types, from texts that are not on the disk.
package gocode

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"

	"golang.org/x/tools/go/packages"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gotypes"
)

// Imports are packages that are loaded once, since the go command is too slow to run for each topology.
type Imports struct {
	fset   *token.FileSet
	byPath map[string]*packages.Package
}

// Load loads packages of this module, or of those that it requires.
func Load(paths ...string) (Imports, error) {
	all := Imports{token.NewFileSet(), map[string]*packages.Package{}}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Fset: all.fset}, paths...)
	for _, p := range loaded {
		if all.byPath[p.PkgPath] = p; len(p.Errors) > 0 {
			err = errors.Join(err, p.Errors[0])
		}
	}
	return all, err
}

// Import implements [types.Importer].
func (all Imports) Import(path string) (*types.Package, error) {
	if p := all.byPath[path]; p != nil {
		return p.Types, nil
	}
	return nil, fmt.Errorf("nothing is expected to import %s", path)
}

// With returns the imports and one more, which has these files. It fails unless they compile.
func (all Imports) With(path string, texts ...string) (Imports, error) {
	files, err := all.parse(texts)
	if err != nil {
		return all, err
	}
	pkg, err := (&types.Config{Importer: all}).Check(path, all.fset, files, nil)
	all.byPath = maps.Clone(all.byPath)
	all.byPath[path] = &packages.Package{ID: path, Name: pkg.Name(), PkgPath: path, Types: pkg}
	return all, err
}

// Check checks the sources of a folder as topoc does, given the path and the Go files of its package.
func (all Imports) Check(sources []string, path string, texts ...string) ([]dsl.Checked, error) {
	files, err := all.parse(texts)
	if err != nil {
		return nil, err
	}
	var folder []dsl.Source
	for i, text := range sources {
		folder = append(folder, dsl.Source{Path: fmt.Sprintf("%d.topo", i), Data: []byte(text)})
	}
	var declared []*dsl.Declarations
	for _, r := range dsl.CheckFolder(folder) {
		if r.Diagnostics.HasErrors() {
			return nil, fmt.Errorf("refused before the Go code is read: %v", r.Diagnostics)
		}
		declared = append(declared, r.Declared)
	}
	pkg := gotypes.Package{Name: "p", Path: path, Fset: all.fset, Files: files, Loaded: all.byPath}
	code, _ := gotypes.Load(context.Background(), pkg, declared, nil)
	results := dsl.CheckFolderWith(folder, code)
	for _, r := range results {
		if r.Diagnostics.HasErrors() {
			return nil, fmt.Errorf("refused: %v", r.Diagnostics)
		}
	}
	return results, nil
}

// Spell returns the Go type of a stream, as its topology's package names that.
func Spell(s *dsl.Struct) string {
	switch {
	case s.GoType == nil:
		return s.GoName
	case s.GoType.ImportPath == "":
		return s.GoType.Name
	}
	return path.Base(s.GoType.ImportPath) + "." + s.GoType.Name
}

func (all Imports) parse(texts []string) (files []*ast.File, err error) {
	for i, text := range texts {
		file, err := parser.ParseFile(all.fset, fmt.Sprintf("%d.go", i), text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
