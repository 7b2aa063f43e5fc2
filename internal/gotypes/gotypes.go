// Package gotypes checks a topology's custom types against the Go code that
// declares them.
//
// The package that receives the generated code is type-checked here from
// syntax, with its errors tolerated: it cannot compile until topoc has run.
// Only its imports come from the go command.
package gotypes

import (
	"context"
	"fmt"
	"go/ast"
	"go/token"

	"github.com/topoc-dev/topoc/dsl"
)

// A Package is the Go package that generated code will join.
type Package struct {
	Dir  string
	Path string // the import path; empty outside a module
	Fset *token.FileSet
	// Files may be incomplete. Of two declarations of a name, the first counts.
	Files []*ast.File
	// SyntaxError is the first in Files, if any. It may hide a declaration.
	SyntaxError error
}

// Check reports the custom types that generated code could not serialize, and
// sets Appends on the others.
func Check(ctx context.Context, pkg Package, customs []*dsl.Custom) dsl.Diagnostics {
	if len(customs) == 0 {
		return nil
	}
	s, err := load(ctx, pkg, customs)
	if err != nil {
		return dsl.Diagnostics{{
			Span:    customs[0].Span,
			Message: fmt.Sprintf("cannot load the Go packages to check type %s: %s", customs[0].Name, oneLine(err.Error())),
		}}
	}
	var diags dsl.Diagnostics
	for _, custom := range customs {
		diags = append(diags, s.check(custom)...)
	}
	return diags
}

func (s *scope) check(custom *dsl.Custom) dsl.Diagnostics {
	value, diags := s.resolve(custom.Type)
	if custom.Serializer == nil {
		if diags != nil {
			return diags
		}
		return s.checkMarshaler(custom, value)
	}
	serializer, more := s.resolve(*custom.Serializer)
	if len(diags) > 0 && len(more) > 0 && diags[0].Message == more[0].Message {
		return diags // both are in one missing package
	}
	if diags = append(diags, more...); diags != nil {
		return diags
	}
	return s.checkSerializer(custom, value, serializer)
}

func problem(at dsl.Span, hint, format string, args ...any) dsl.Diagnostics {
	return dsl.Diagnostics{{Span: at, Message: fmt.Sprintf(format, args...), Hint: hint}}
}
