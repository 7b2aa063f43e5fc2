package compile

import (
	"cmp"
	"context"
	"go/ast"
	"go/build"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gotypes"
)

// loadGoCode loads what units name. They have been checked without it.
func (c *compilation) loadGoCode(ctx context.Context, units []*unit) dsl.GoCode {
	var sources, siblings []*dsl.Declarations
	for _, u := range units {
		sources = append(sources, u.Declared)
	}
	// The user's Go types may mention what the other topologies generate.
	others := slices.DeleteFunc(slices.Clone(c.siblings), func(u *unit) bool { return slices.Contains(units, u) })
	if len(others) > 0 {
		checkUnits(slices.Concat(c.units, others), nil)
	}
	for _, u := range others {
		siblings = append(siblings, u.Declared)
	}
	code, importPaths := gotypes.Load(ctx, c.userPackage(ctx), sources, siblings)
	c.goCode, c.dependencies = code, importPaths
	return code
}

// userPackage has the files that the go command would build first, so that their declarations count.
func (c *compilation) userPackage(ctx context.Context) gotypes.Package {
	pkg := gotypes.Package{Dir: c.dir.path, Name: c.pkg.name, Flags: gotypes.ReadFlags(ctx, c.dir.path), Path: c.pkg.path, Fset: c.dir.fset}
	pkg.Overlay, pkg.Unbuilt = c.overlay, map[*ast.File]bool{}
	system := build.Default
	system.BuildTags = pkg.Flags.Tags()
	for _, built := range []bool{true, false} {
		for _, file := range c.pkg.files {
			name := filepath.Base(c.dir.fset.File(file.syntax.FileStart).Name())
			if file.role != roleTest && matches(system, name, file.text) == built {
				pkg.Files, pkg.Unbuilt[file.syntax] = append(pkg.Files, file.syntax), !built
				pkg.SyntaxError = cmp.Or(pkg.SyntaxError, file.syntaxError)
			}
		}
	}
	return pkg
}

// futurePackage is the package as it will be once the output is written.
func (c *compilation) futurePackage(ctx context.Context) gotypes.Package {
	pkg := c.userPackage(ctx)
	for _, u := range slices.Concat(c.units, c.siblings) {
		output := u.output
		if output == nil {
			// The source has errors; what it last generated is the best guess.
			output = c.dir.outputs[OutputName(u.name)]
		}
		if output == nil {
			continue
		}
		if syntax := c.parseOutput(u.name, output); syntax.Name.Name == c.pkg.name {
			pkg.Files = append(pkg.Files, syntax)
		}
	}
	return pkg
}

// localName is what the package calls a type that it declares itself, and can give methods. Otherwise it is empty.
func (c *compilation) localName(t *dsl.Type) string {
	if t.Go == nil {
		return t.Struct.GoName
	}
	if named, ok := types.Unalias(t.Go).(*types.Named); ok && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == c.pkg.path {
		return named.Obj().Name()
	}
	return ""
}
