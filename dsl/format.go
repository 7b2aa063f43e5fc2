package dsl

import "github.com/topoc-dev/topoc/parser"

// Format returns a source in the standard layout, or else its syntax errors.
func Format(src Source) ([]byte, Diagnostics) {
	formatted, errs := parser.Format(src.Data)
	if len(errs) == 0 {
		return formatted, nil
	}
	file, _ := parser.Parse(src.Data)
	c := &checker{file: file, top: &Topology{Declarations: Declarations{Path: src.Path}}}
	c.reportSyntax(errs)
	return nil, c.diags
}
