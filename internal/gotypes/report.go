package gotypes

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

// refuse reports the field that is being read, and returns a faulty type for it.
// The format says what is wrong, as the rest of a sentence about that field.
func (b *binder) refuse(hint, format string, args ...any) *dsl.Type {
	d := dsl.Diagnostic{Span: b.root.goType.Span, Message: b.spell(b.root.goType.base) + " " + fmt.Sprintf(format, args...), Hint: hint}
	if len(b.path) > 0 {
		d.Message = "field " + b.fieldPath() + " of " + d.Message
		d.Related = []dsl.Related{{Span: b.spanOf(b.path[len(b.path)-1]), Message: "the field is here"}}
	}
	b.diags = append(b.diags, d)
	return &dsl.Type{}
}

// warn is refuse for a field that works as it is.
func (b *binder) warn(hint, format string, args ...any) {
	b.refuse(hint, format, args...)
	b.diags[len(b.diags)-1].Warning = true
}

func (b *binder) fieldPath() string {
	names := make([]string, len(b.path))
	for i, field := range b.path {
		names[i] = field.Name()
	}
	return strings.Join(names, ".")
}

// waysOut lists what can be done about a field that cannot travel because of t, starting with first.
func (b *binder) waysOut(t types.Type, first string) string {
	if types.Identical(t, b.root.goType.base) && b.root.Kind == dsl.KindStruct {
		return first + `, or tag it topo:"-" to leave it behind; or make ` + b.spell(t) + " one field of a stream, as a `type` that has MarshalBinary and UnmarshalBinary, or a serializer after `with`"
	}
	if _, isNamed := types.Unalias(t).(*types.Named); isNamed && !types.IsInterface(t) {
		first += ", give " + b.spell(t) + " the methods MarshalBinary and UnmarshalBinary"
	}
	return first + ", " + b.otherWays(t)
}

// otherWays lists the ways out that every field has.
func (b *binder) otherWays(t types.Type) string {
	declare := "give its type a name in Go and declare `type T = Name with S`"
	switch t.(type) {
	case *types.Named, *types.Alias, *types.Basic:
		declare = "declare `type T = " + b.spell(t) + " with S`"
	}
	return `tag the field topo:"-" to leave it behind, or ` + declare + ", where S is a topo.Serializer"
}

// spanOf gives where a field or type is declared, with the line if its file can be read.
func (s *scope) spanOf(object types.Object) dsl.Span {
	at := s.pkg.Fset.PositionFor(object.Pos(), false)
	if at.Filename == "" { // in the outline
		return dsl.Span{Path: "generated code", Line: 1, Column: 1}
	}
	lines, isRead := s.lines[at.Filename]
	if !isRead {
		if info, err := os.Stat(at.Filename); err == nil && info.Mode().IsRegular() {
			data, _ := os.ReadFile(at.Filename)
			lines = strings.Split(string(data), "\n")
		}
		s.lines[at.Filename] = lines
	}
	span := dsl.Span{Path: s.shorten(at.Filename), Line: at.Line, Column: at.Column, Length: len(object.Name())}
	if 0 < at.Line && at.Line <= len(lines) {
		span.Text = strings.TrimSuffix(lines[at.Line-1], "\r")
		// The build cache keeps no columns.
		from := min(max(at.Column-1, 0), len(span.Text))
		span.Column = from + max(strings.Index(span.Text[from:], object.Name()), 0) + 1
	}
	return span
}

// shorten gives a file below the working directory a relative path, if the folder has one.
func (s *scope) shorten(path string) string {
	if cwd, err := os.Getwd(); err == nil && !filepath.IsAbs(s.pkg.Dir) {
		if short, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return path
}
