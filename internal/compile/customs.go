package compile

import (
	"cmp"
	"context"
	"slices"

	"github.com/topoc-dev/topoc/internal/gotypes"
)

func (c *compilation) checkCustoms(ctx context.Context) {
	c.diags = append(c.diags, gotypes.Check(ctx, c.futurePackage(), c.customs)...)
}

// futurePackage is the package as it will be once the output is written, since
// the user's declarations may mention generated types.
func (c *compilation) futurePackage() gotypes.Package {
	pkg := gotypes.Package{Dir: c.dir.path, Path: c.pkg.path, Fset: c.dir.fset}
	for _, file := range c.pkg.files {
		if file.role != roleTest {
			pkg.Files = append(pkg.Files, file.syntax)
			pkg.SyntaxError = cmp.Or(pkg.SyntaxError, file.syntaxError)
		}
	}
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
