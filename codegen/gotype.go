package codegen

import (
	"go/types"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// goType returns the Go type of t. One that this package cannot name gives way
// to its underlying type, to which it converts.
func (g *generator) goType(t *dsl.Type) *jen.Statement {
	if isNamed(t.Go) && g.canSpell(t.Go) {
		return g.spell(t.Go)
	}
	switch t.Kind {
	case dsl.KindList:
		if t.Array {
			return jen.Index(jen.Lit(t.Len)).Add(g.goType(t.Elem))
		}
		return jen.Index().Add(g.goType(t.Elem))
	case dsl.KindMap:
		return jen.Map(g.goType(t.Key)).Add(g.goType(t.Elem))
	case dsl.KindOptional:
		return jen.Op("*").Add(g.goType(t.Elem))
	case dsl.KindEnum:
		return jen.Id(t.Enum.GoName)
	case dsl.KindStruct:
		return g.structGoType(t.Struct)
	case dsl.KindTime:
		return g.qual("time", "Time")
	case dsl.KindDuration:
		return g.qual("time", "Duration")
	}
	switch {
	case t.Kind == dsl.KindCustom && t.Go != nil:
		return g.spell(t.Go)
	case t.Go != nil && g.canSpell(t.Go.Underlying()):
		return g.spell(t.Go.Underlying())
	case t.Array:
		return jen.Index(jen.Lit(t.Len)).Byte()
	case t.Kind == dsl.KindString:
		return jen.String()
	case t.Kind == dsl.KindBytes:
		return byteSlice()
	case t.Kind == dsl.KindCustom:
		return g.customType(t.Custom)
	}
	return jen.Id(scalars[t.Kind].goType)
}

// structGoType returns the Go type of s, be it generated, the user's or package topoimpl's.
func (g *generator) structGoType(s *dsl.Struct) *jen.Statement {
	switch {
	case s.Go != nil:
		return g.spell(s.Go)
	case g.library[s] != nil:
		return g.library[s]()
	}
	return jen.Id(s.GoName)
}

// A typeName is a defined type or an alias.
type typeName interface {
	Obj() *types.TypeName
	TypeArgs() *types.TypeList
}

func isNamed(t types.Type) bool {
	_, ok := t.(typeName)
	return ok
}

// spell writes t as this file must, and imports what that takes. See canSpell.
func (n *names) spell(t types.Type) *jen.Statement {
	if alias, ok := t.(*types.Alias); ok && !n.canName(alias.Obj()) {
		return n.spell(alias.Rhs())
	}
	switch t := t.(type) {
	case typeName:
		name := jen.Id(t.Obj().Name())
		if pkg := t.Obj().Pkg(); pkg != nil {
			name = n.qual(pkg.Path(), t.Obj().Name())
		}
		var args []jen.Code
		for arg := range t.TypeArgs().Types() {
			args = append(args, n.spell(arg))
		}
		return name.Types(args...)
	case *types.Pointer:
		return jen.Op("*").Add(n.spell(t.Elem()))
	case *types.Slice:
		return jen.Index().Add(n.spell(t.Elem()))
	case *types.Array:
		return jen.Index(jen.Lit(int(t.Len()))).Add(n.spell(t.Elem()))
	case *types.Map:
		return jen.Map(n.spell(t.Key())).Add(n.spell(t.Elem()))
	case *types.Struct:
		return n.spellStruct(t)
	}
	return jen.Id(types.TypeString(t, func(pkg *types.Package) string {
		if n.isLocal(pkg.Path()) {
			return ""
		}
		n.used[pkg.Path()] = true
		return n.importName(pkg.Path())
	}))
}

func (n *names) spellStruct(s *types.Struct) *jen.Statement {
	var fields []jen.Code
	for i, f := range slices.Collect(s.Fields()) {
		field := n.spell(f.Type())
		if !f.Embedded() {
			field = jen.Id(f.Name()).Add(field)
		}
		if tag := s.Tag(i); tag != "" {
			field.Add(tagLiteral(tag))
		}
		fields = append(fields, field)
	}
	return jen.Struct(fields...)
}

func tagLiteral(tag string) jen.Code {
	if strconv.CanBackquote(tag) {
		return jen.Id("`" + tag + "`")
	}
	return jen.Lit(tag)
}

// canSpell reports whether t, which may be nil, holds no name that is private to another package.
func (n *names) canSpell(t types.Type) bool {
	if alias, ok := t.(*types.Alias); ok && !n.canName(alias.Obj()) {
		return n.canSpell(alias.Rhs())
	}
	for name := range namesIn(t) {
		if !n.canName(name) {
			return false
		}
	}
	return true
}

func (n *names) canName(name types.Object) bool {
	if name.Pkg() == nil || n.isLocal(name.Pkg().Path()) {
		return true
	}
	if _, isType := name.(*types.TypeName); !isType || !name.Exported() {
		return name.Exported()
	}
	path := "/" + name.Pkg().Path() + "/"
	i := strings.LastIndex(path, "/internal/")
	return i < 0 || i > 0 && strings.HasPrefix("/"+n.self+"/", path[:i+1])
}

// namesIn yields the types, fields and methods whose names it takes to spell t.
func namesIn(t types.Type) iter.Seq[types.Object] {
	var names []types.Object
	var visit func(types.Type)
	visitAll := func(vars iter.Seq[*types.Var]) {
		for v := range vars {
			if v.IsField() {
				names = append(names, v)
			}
			visit(v.Type())
		}
	}
	visit = func(t types.Type) {
		switch t := t.(type) {
		case typeName:
			names = append(names, t.Obj())
			for arg := range t.TypeArgs().Types() {
				visit(arg)
			}
		case *types.Map:
			visit(t.Key())
			visit(t.Elem())
		case interface{ Elem() types.Type }:
			visit(t.Elem())
		case *types.Struct:
			visitAll(t.Fields())
		case *types.Signature:
			visitAll(t.Params().Variables())
			visitAll(t.Results().Variables())
		case *types.Interface:
			for method := range t.ExplicitMethods() {
				names = append(names, method)
				visit(method.Type())
			}
			for embedded := range t.EmbeddedTypes() {
				visit(embedded)
			}
		}
	}
	visit(t)
	return slices.Values(names)
}

// reserveTypes keeps locals and imports from hiding the package's own types, of those that t holds.
func (n *names) reserveTypes(t *dsl.Type, seen map[*dsl.Struct]bool) {
	if t == nil {
		return
	}
	n.reserveNames(t.Go)
	n.reserveTypes(t.Key, seen)
	n.reserveTypes(t.Elem, seen)
	if s := t.Struct; s != nil && !seen[s] {
		seen[s] = true
		n.reserveNames(s.Go)
		for _, f := range s.Fields {
			n.reserveTypes(f.Type, seen)
		}
	}
}

func (n *names) reserveNames(t types.Type) {
	for name := range namesIn(t) {
		if _, isType := name.(*types.TypeName); isType && name.Pkg() != nil && n.isLocal(name.Pkg().Path()) {
			n.taken[name.Name()] = true
		}
	}
}

// rootTypes returns types that hold, between them, all that a file mentions.
func rootTypes(d *dsl.Declarations, components []*dsl.Component) []*dsl.Type {
	var roots []*dsl.Type
	structs := slices.Clone(d.Structs)
	for _, c := range components {
		structs = append(structs, c.Outputs...)
		for _, s := range c.States {
			roots = append(roots, s.Type)
		}
	}
	for _, s := range structs {
		roots = append(roots, structOf(s))
	}
	return roots
}
