package gotypes

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/topoc-dev/topoc/dsl"
)

// A scope holds the Go packages that custom types may name.
type scope struct {
	pkg      Package
	local    *types.Package
	imported map[string]*packages.Package
}

func load(ctx context.Context, pkg Package, customs []*dsl.Custom) (*scope, error) {
	s := &scope{pkg: pkg}
	var paths []string
	needsLocal := false
	for _, custom := range customs {
		for _, ref := range []*dsl.GoType{&custom.Type, custom.Serializer} {
			switch {
			case ref == nil:
			case s.isLocal(*ref):
				needsLocal = true
			default:
				paths = append(paths, ref.ImportPath)
			}
		}
	}
	if needsLocal {
		paths = append(paths, pkg.imports()...)
	}
	var err error
	if s.imported, err = loadImports(ctx, pkg.Dir, paths); err != nil {
		return nil, err
	}
	if needsLocal {
		config := types.Config{Importer: s, IgnoreFuncBodies: true, FakeImportC: true, Error: func(error) {}}
		// Whatever is wrong elsewhere in the package is for the Go compiler to say.
		s.local, _ = config.Check(pkg.Path, pkg.Fset, pkg.Files, nil)
	}
	return s, nil
}

func (s *scope) isLocal(ref dsl.GoType) bool {
	return ref.ImportPath == "" || ref.ImportPath == s.pkg.Path
}

// Import implements [types.Importer].
func (s *scope) Import(path string) (*types.Package, error) {
	if p := s.imported[path]; exists(p) {
		return p.Types, nil
	}
	return nil, fmt.Errorf("no package %q", path)
}

func exists(p *packages.Package) bool {
	return p != nil && p.Name != "" && p.Types != nil
}

func (p Package) imports() []string {
	var paths []string
	for _, file := range p.Files {
		for _, spec := range file.Imports {
			if path, err := strconv.Unquote(spec.Path.Value); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// loadImports loads every path at once, so that their types are comparable.
func loadImports(ctx context.Context, dir string, paths []string) (map[string]*packages.Package, error) {
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !namesOnePackage(path) })
	if len(paths) == 0 {
		return nil, nil
	}
	flags, err := readOnlyFlags(ctx, dir)
	if err != nil {
		return nil, err
	}
	roots, err := packages.Load(&packages.Config{
		Context:    ctx,
		Dir:        dir,
		BuildFlags: flags,
		// NeedExportFile takes types from the build cache instead of from source.
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports | packages.NeedDeps | packages.NeedExportFile,
	}, paths...)
	if err != nil {
		return nil, withoutWrapping(err)
	}
	byPath := make(map[string]*packages.Package, len(roots))
	for _, root := range roots {
		byPath[root.ID] = root
	}
	return byPath, nil
}

// namesOnePackage rejects what the go command would read as a flag or a pattern.
func namesOnePackage(path string) bool {
	return module.CheckImportPath(path) == nil && !strings.Contains(path, "...") &&
		!slices.Contains([]string{"C", "all", "cmd", "std", "tool", "work"}, path)
}

// readOnlyFlags overrides a GOFLAGS that lets the go command edit go.mod. It
// overrides nothing else, since -mod=readonly would bypass a vendor folder.
func readOnlyFlags(ctx context.Context, dir string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOFLAGS")
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(string(exit.Stderr))
	}
	if err != nil {
		return nil, err
	}
	if strings.Contains(string(out), "-mod=mod") {
		return []string{"-mod=readonly"}, nil
	}
	return nil, nil
}

// withoutWrapping keeps only the go command's own words.
func withoutWrapping(err error) error {
	if _, said, ok := strings.Cut(err.Error(), "stderr: "); ok {
		return errors.New(said)
	}
	return err
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
