package dsl

import (
	"go/types"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// GoCode is the user's Go code, as far as sources name it.
type GoCode interface {
	// Bind completes, in place, the types that one topology declares, or all the shared files do.
	// A `type` may get another kind, and a Go struct gets its fields. What is faulty has no kind.
	Bind(declared []*Type) Binding
}

// A Binding is the outcome of [GoCode.Bind].
type Binding struct {
	// Inner is for the sources that see these types beside their own.
	Inner GoCode
	// Held has the declared types that a Go type holds.
	Held []*Type
	// Diagnostics are in the declarations that name the Go types.
	Diagnostics Diagnostics
}

// MapKeyRule says which Go types are [Type.Keyable].
const MapKeyRule = `a Go type can be a map's key if it has no pointer in it but strings, and no field tagged topo:"-"`

// GoTypes lists what the declarations name in Go.
func (d *Declarations) GoTypes() []GoType {
	var all []GoType
	for _, custom := range d.Customs {
		if all = append(all, custom.Type); custom.Serializer != nil {
			all = append(all, *custom.Serializer)
		}
	}
	for _, s := range d.Structs {
		if s.GoType != nil && s.GoType.Name != "" {
			all = append(all, *s.GoType)
		}
	}
	return all
}

// isUnloaded reports whether only the Go code, which is not loaded, can say what t is like.
func (t *Type) isUnloaded() bool {
	return t.Go == nil && (t.Kind == KindCustom || t.Kind == KindStruct && t.Struct.GoType != nil)
}

// mayBe reports whether t is a custom type that is not loaded, and may turn out to be of the other's kind.
func (t *Type) mayBe(other *Type) bool {
	return t.Kind == KindCustom && t.isUnloaded() && t.Custom.Serializer == nil &&
		!slices.Contains([]Kind{KindTime, KindMap, KindOptional, KindEnum, KindStruct}, other.Kind)
}

// goString spells Go as its users do.
func (t *Type) goString() string { return words.Clip(types.TypeString(t.Go, (*types.Package).Name)) }

// bindGoTypes completes the declarations that name Go types, in files that have one type space.
// It comes before any field is checked, since it settles the kinds of types.
func bindGoTypes(files ...*checker) {
	var decls []*typeDecl
	var declared []*Type
	for _, c := range files {
		for _, decl := range c.allTypes {
			if c.checkGoTypes(decl) {
				decls, declared = append(decls, decl), append(declared, decl.Type)
			}
		}
	}
	if len(decls) == 0 {
		return
	}
	space := files[0].typeSpace
	if space.goCode == nil {
		space.lacksGoCode = space.lacksGoCode || slices.ContainsFunc(decls, func(decl *typeDecl) bool { return decl.incomplete })
		return
	}
	binding := space.goCode.Bind(declared)
	space.goCode = binding.Inner
	distribute(binding.Diagnostics, files)
	held := map[*Type]bool{}
	for _, t := range binding.Held {
		held[t] = true
	}
	for _, decl := range space.types.values {
		*decl.used = *decl.used || held[decl.Type]
	}
	for _, decl := range decls {
		if decl.Kind == KindStruct && decl.Struct.Go != nil {
			decl.incomplete = false
			decl.home.enterGoFields(decl)
		}
	}
}

// checkGoTypes checks how a declaration names its Go types, if it has any, and reports whether it can be bound.
func (c *checker) checkGoTypes(decl *typeDecl) bool {
	switch syntax := decl.syntax.(type) {
	case *parser.Custom:
		if !c.checkCustom(decl.Custom, syntax) {
			*decl.Type = Type{}
			return false
		}
		if decl.unique {
			c.top.Customs = append(c.top.Customs, decl.Custom)
		}
	case *parser.Struct:
		if syntax.Type == nil {
			break
		}
		decl.incomplete = true
		written, ok := c.goType(syntax.Type)
		if !ok {
			written = GoType{Span: written.Span}
		}
		decl.Struct.GoType = &written
		return ok && decl.unique
	}
	return decl.unique
}

// enterGoFields lets paths and the check of nesting go through a Go struct and those that it
// holds. An undeclared one is reported on at the declaration that first leads to it.
func (c *checker) enterGoFields(decl *typeDecl) {
	decl.fields.values = map[string]*Field{}
	for _, field := range decl.Struct.Fields {
		decl.fields.values[field.Name], decl.fields.names = field, append(decl.fields.names, field.Name)
		for t := field.Type; t != nil; t = t.Elem {
			if t.Key != nil {
				c.mapKeys = append(c.mapKeys, keyPlace{decl.span(), t.Key, field})
				c.useInGo(decl, field, t.Key)
			}
			c.useInGo(decl, field, t)
		}
	}
}

func (c *checker) useInGo(owner *typeDecl, field *Field, t *Type) {
	if t.Kind != KindStruct {
		return
	}
	target := c.structs[t.Struct]
	if target == nil {
		target = &typeDecl{Type: t, home: c, head: owner.head, sort: "struct"}
		c.structs[t.Struct], t.Struct.Shared = target, c.shared
		c.enterGoFields(target)
	}
	owner.uses = append(owner.uses, typeUse{at: owner.head.Name, owner: owner, field: field, target: target})
}

// checkPrivateTypes refuses the keys and results that generated code would have to declare with a type that it cannot name.
func (c *checker) checkPrivateTypes() {
	check := func(at Span, what string, t *Type) {
		for t.Go == nil && t.Elem != nil {
			t = t.Elem
		}
		if t.Private != "" {
			c.errorAt(at, "%s has the type %s, which generated code cannot name because %s", what, t.goString(), t.Private).
				hint("in Go, export the type or an alias of it, and use that for the field")
		}
	}
	for _, comp := range c.allComponents {
		for _, in := range comp.inputs {
			for i, path := range in.Keys {
				if comp.Key != nil || comp.IsOperator() {
					check(c.pathSpan(in.syntax, i), "key "+quoted(path.String()).String(), path.Type())
				}
			}
		}
		for _, use := range comp.distinct {
			check(c.span(use.at), "field "+quoted(use.field.Name).String(), use.field.Type)
		}
		if comp.Window != nil {
			for _, a := range comp.Window.Aggregates {
				check(a.Field.Span, "aggregate "+quoted(a.Field.Name).String(), a.Field.Type)
			}
		}
	}
}

// OwnGoName is GoName without the embedded structs that a field is promoted from.
func (f *Field) OwnGoName() string { return f.GoName[strings.LastIndex(f.GoName, ".")+1:] }

// goNameHint is for a path that calls the field of a Go struct as Go does. Otherwise it is empty.
func goNameHint(s *Struct, name string) string {
	if s.Go == nil {
		return ""
	}
	// The search is bounded, since any number of hints may ask.
	for _, field := range s.Fields[:min(len(s.Fields), 1000)] {
		switch {
		case words.Fold(field.OwnGoName()) != words.Fold(name):
		case parser.ValidName(field.Name):
			return "write " + quoted(field.Name).String() + "; a Go field goes by its json tag, or else by its name in snake case"
		default:
			return "that field goes by " + quoted(field.Name).String() + ", which a path cannot spell; give it a json tag that is a valid name"
		}
	}
	fields := s.Go.Underlying().(*types.Struct)
	for i := range min(fields.NumFields(), 1000) {
		if field := fields.Field(i); field.Embedded() && words.Fold(field.Name()) == words.Fold(name) {
			return "the fields of an embedded struct are promoted, so leave out " + quoted(name+".").String()
		}
	}
	return embeddedPointerHint(s, name)
}

// embeddedPointerHint is for a path that takes the field of an embedded pointer to be promoted. Otherwise it is empty.
func embeddedPointerHint(s *Struct, name string) string {
	budget := 1000
	for _, field := range s.Fields[:min(len(s.Fields), budget)] {
		if field.Type.Kind != KindOptional || field.Type.Elem.Kind != KindStruct {
			continue
		}
		inner := field.Type.Elem.Struct.Fields
		inner = inner[:min(len(inner), budget)]
		if budget -= len(inner); !slices.ContainsFunc(inner, func(f *Field) bool { return f.Name == name }) {
			continue
		}
		member, _, _ := types.LookupFieldOrMethod(s.Go, true, nil, field.OwnGoName())
		if v, ok := member.(*types.Var); ok && v.Embedded() {
			return "an embedded pointer may be nil, so its fields are not promoted: this one is " + quoted(field.Name+"."+name).String() +
				"; for a key or an event time, embed the struct by value"
		}
	}
	return ""
}
