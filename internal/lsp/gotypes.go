package lsp

import (
	"go/types"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// goCode is what the last check of a folder loaded. Buffers are checked against it without the go command.
type goCode struct {
	dsl.GoCode  // nil if nothing is loaded
	packageName string
}

// goTypes is what the Go code says about the sources of a scope.
type goTypes struct {
	packageName string
	structs     map[string]*dsl.Struct // by name
	own         []dsl.GoType           // those that the scope's file names
}

// readGoTypes takes the scope's own file first.
func readGoTypes(packageName string, checked []dsl.Checked) goTypes {
	g := goTypes{packageName: packageName, structs: map[string]*dsl.Struct{}, own: checked[0].Declared.GoTypes()}
	add := func(s *dsl.Struct) {
		if s != nil && s.Go != nil && g.structs[s.Name] == nil {
			g.structs[s.Name] = s
		}
	}
	for _, source := range checked {
		for _, s := range source.Declared.Structs {
			add(s)
		}
	}
	// A result may hold a struct that no source declares.
	for _, result := range checked[0].Results {
		for _, f := range result.Fields {
			add(f.Type.Present().Struct)
		}
	}
	return g
}

// spell writes a type as the folder's package would.
func (g goTypes) spell(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p.Name() == g.packageName {
			return ""
		}
		return p.Name()
	})
}

// goFieldsAt is [scope.fieldsAt] from a Go struct. It leaves out the fields that no path can spell.
func (s scope) goFieldsAt(owner *dsl.Struct, path []string, use role) []field {
	var fields []field
	for _, f := range owner.Fields {
		if len(path) == 0 && parser.ValidName(f.Name) {
			fields = append(fields, s.goField(f))
		}
		if len(path) == 0 || f.Name != path[0] {
			continue
		}
		t := f.Type
		if use == roleOperand {
			t = t.Present()
		}
		switch {
		case t.Kind != dsl.KindStruct:
		case t.Struct.Go == nil:
			return s.fieldsAt(t.Struct.Name, path[1:], use)
		default:
			return s.goFieldsAt(t.Struct, path[1:], use)
		}
	}
	return fields
}

func (s scope) goField(f *dsl.Field) field {
	goType := s.goType(s.written(f.Type))
	if f.Type.Go != nil {
		goType = s.goTypes.spell(f.Type.Go)
	}
	return field{
		symbol:        symbol{name: parser.Word{Text: f.Name}, inGo: f.Span, kind: protocol.CompletionItemKindField, code: f.OwnGoName() + " " + goType},
		goType:        goType,
		mayLeadToTime: f.Type.Kind == dsl.KindTime || f.Type.Kind == dsl.KindStruct,
	}
}

// goStructCode shows the fields that travel, each with the name that a path uses.
func (s scope) goStructCode(record *parser.Struct) string {
	name, loaded := spellGoType(record.Type), s.goTypes.structs[record.Name.Text]
	if loaded == nil {
		return name
	}
	var members []string
	for _, f := range loaded.Fields {
		member := s.goField(f).code
		if parser.ValidName(f.Name) {
			member += " // " + f.Name
		}
		members = append(members, member)
	}
	// A qualified name would keep the members from being aligned.
	return strings.Replace(withMembers("type _ struct", members), "_", name, 1)
}

// namedInGo finds the Go type that a word after "=" or "with" is part of.
func (s scope) namedInGo(decl parser.Decl, word parser.Word) (symbol, bool) {
	for _, ref := range s.goTypes.own {
		if at := s.file.wordAt(ref.Span); at.Offset <= word.Offset && word.End() <= at.End() {
			sym := symbol{code: at.Text, inGo: ref.Declaration}
			if record, ok := decl.(*parser.Struct); ok && record.Type != nil {
				sym.code = s.goStructCode(record)
			}
			return sym, true
		}
	}
	return symbol{}, false
}

func spellGoType(t *parser.GoType) string {
	name := t.Name.Text
	if t.Package.Present() {
		name = t.Package.Text + "." + name
	}
	if t.Pointer {
		name = "*" + name
	}
	return name
}
