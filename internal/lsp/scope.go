package lsp

import (
	"iter"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// A scope is the names that one file can use: its own, then those of the
// folder's files that hold nothing but streams and types.
type scope struct {
	file    *file
	shared  []*file
	results []result // of the file's windows and joins
	goTypes goTypes
}

func newScope(dir *folder, f *file) scope {
	s := scope{file: f, shared: slices.DeleteFunc(dir.files(), func(other *file) bool { return !other.syntax.Shared() })}
	// A result's fields and a Go struct's are not in the syntax, so the checker is asked for them.
	if dir.goCode.GoCode == nil && !slices.ContainsFunc(f.syntax.Decls, isOperator) {
		return s
	}
	sources := []dsl.Source{f.source}
	for _, other := range s.shared {
		if other.source.Path != f.source.Path {
			sources = append(sources, other.source)
		}
	}
	checked := dsl.CheckFolderWith(sources, dir.goCode.GoCode)
	s.goTypes = readGoTypes(dir.goCode.packageName, checked)
	s.results = s.findResults(checked[0].Results)
	return s
}

// parts returns what declarations have in common, or zero values.
func parts(decl parser.Decl) (parser.Head, parser.Block) {
	switch d := decl.(type) {
	case *parser.Topology:
		return d.Head, parser.Block{}
	case *parser.Import:
		return d.Head, parser.Block{}
	case *parser.Custom:
		return d.Head, parser.Block{}
	case *parser.Enum:
		return d.Head, d.Block
	case *parser.Struct:
		return d.Head, d.Block
	case *parser.Component:
		return d.Head, d.Block
	}
	return parser.Head{}, parser.Block{}
}

// placeIn says which sort of component a declaration is, and is 0 for any other.
func placeIn(decl parser.Decl) parser.Place {
	if c, ok := decl.(*parser.Component); ok {
		return c.Place
	}
	return 0
}

func isOperator(decl parser.Decl) bool { return placeIn(decl)&parser.InOperator != 0 }

func nameOf(decl parser.Decl) string {
	head, _ := parts(decl)
	return head.Name.Text
}

// types yields each enum, struct, stream, result and custom type, with the scope of
// the file that declares it. Of two with one name, the first wins.
func (s scope) types() iter.Seq2[scope, parser.Decl] {
	return func(yield func(scope, parser.Decl) bool) {
		seen := map[string]bool{"": true}
		homes := []scope{s}
		for _, f := range s.shared {
			homes = append(homes, scope{file: f, shared: s.shared, goTypes: s.goTypes})
		}
		for _, home := range homes {
			decls := slices.Clone(home.file.syntax.Decls)
			for _, r := range home.results {
				decls = append(decls, r.Struct)
			}
			for _, decl := range decls {
				switch decl.(type) {
				case *parser.Custom, *parser.Enum, *parser.Struct:
					if name := nameOf(decl); !seen[name] {
						if seen[name] = true; !yield(home, decl) {
							return
						}
					}
				}
			}
		}
	}
}

// lookup returns no declaration for a name that is built in or unknown.
func (s scope) lookup(name string) (scope, parser.Decl) {
	for home, decl := range s.types() {
		if nameOf(decl) == name {
			return home, decl
		}
	}
	return s, nil
}

func (s scope) components() []*parser.Component {
	var all []*parser.Component
	for _, decl := range s.file.syntax.Decls {
		if c, ok := decl.(*parser.Component); ok && c.Name.Present() {
			all = append(all, c)
		}
	}
	return all
}

// A field is a step that a path can take.
type field struct {
	symbol
	goType        string
	mayLeadToTime bool
}

// fieldsAt follows a path from a stream, and returns the fields that can come next.
// Only an aggregate's path passes through optionals.
func (s scope) fieldsAt(owner string, path []string, use role) []field {
	home, decl := s.lookup(owner)
	record, ok := decl.(*parser.Struct)
	if loaded := s.goTypes.structs[owner]; loaded != nil && (decl == nil || ok && record.Type != nil) {
		return home.goFieldsAt(loaded, path, use)
	}
	if !ok {
		return nil
	}
	var fields []field
	for _, f := range record.Fields {
		if len(path) == 0 {
			fields = append(fields, field{home.fieldSymbol(f), home.goType(f.Type), home.mayLeadToTime(f.Type)})
		} else if f.Name.Text == path[0] {
			t := f.Type
			for use == roleOperand && t.Kind == parser.Optional {
				t = t.Elem
			}
			if t.Kind == parser.Named {
				return home.fieldsAt(t.Text, path[1:], use)
			}
			break
		}
	}
	return fields
}

func fieldNamed(fields []field, name string) *field {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.name.Text == name }); i >= 0 {
		return &fields[i]
	}
	return nil
}

// sends reports whether a component emits a stream or, for its failures, takes it.
func sends(c *parser.Component, stream string, failed bool) bool {
	return slices.ContainsFunc(c.Members, func(member parser.Member) bool {
		switch m := member.(type) {
		case *parser.Out:
			return !failed && slices.ContainsFunc(m.Streams, func(w parser.Word) bool { return w.Text == stream })
		case *parser.In:
			return failed && c.Place == parser.InBolt && !m.Failed.Present() && !m.Late.Present() && m.Stream.Text == stream
		}
		return false
	})
}

func (s scope) isTimed(stream string) bool {
	_, decl := s.lookup(stream)
	record, ok := decl.(*parser.Struct)
	return ok && (record.Time != nil || s.resultAs(record) != nil)
}

// takesTimed reports whether a component has a timed input, and so is no source.
func (s scope) takesTimed(c *parser.Component) bool {
	return slices.ContainsFunc(c.Members, func(member parser.Member) bool {
		in, ok := member.(*parser.In)
		return ok && !in.Late.Present() && s.isTimed(in.Stream.Text)
	})
}

// mayLeadToTime reports whether a field of this type can be a step in "timed(…)".
func (s scope) mayLeadToTime(t *parser.Type) bool {
	_, decl := s.lookup(t.Text)
	_, isStruct := decl.(*parser.Struct)
	return isStruct || decl == nil && dsl.BuiltinGoType(t.Text) == "time.Time"
}
