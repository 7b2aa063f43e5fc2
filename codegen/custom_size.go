package codegen

import (
	"go/types"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// isMeasured reports whether Size counts a custom value. One that is copied
// through its serializer is counted then, by its bytes.
func isMeasured(t *dsl.Type) bool {
	c := t.Custom
	return c.Protobuf || c.IsAssignable() && t.Go != nil && (c.Type.Pointer || isMap(t.Go) || holdsLengths(t.Go))
}

func isMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// holdsLengths reports whether a value has strings or slices in it, pointers aside.
func holdsLengths(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&types.IsString != 0
	case *types.Slice:
		return true
	case *types.Array:
		return holdsLengths(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if holdsLengths(field.Type()) {
				return true
			}
		}
	}
	return false
}

// measureCustom is measure for what can be known without serializing.
func (f *body) measureCustom(t *dsl.Type, v place) (term jen.Code, rest stmts) {
	switch {
	case t.Custom.Protobuf:
		return f.proto("Size").Call(v.code()), nil
	case !t.Custom.Type.Pointer:
		return f.heldSize(t.Go, v), nil
	}
	// Others may be using the value, and its unexported fields may be a cache that they fill.
	var terms []jen.Code
	if s, ok := t.Go.Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if field.Exported() && (isMap(field.Type()) || holdsLengths(field.Type())) && !isStruct(field.Type()) {
				terms = append(terms, f.heldSize(field.Type(), v.dot(field.Name())))
			}
		}
	}
	return f.impl("PointerSize").Call(v.code()), when(v.notNil(), f.addTerms(terms))
}

func isStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok
}

func (g *generator) heldSize(t types.Type, v place) jen.Code {
	switch t.Underlying().(type) {
	case *types.Basic:
		return v.length()
	case *types.Slice:
		return g.impl("ListSize").Call(v.code())
	case *types.Map:
		return g.impl("MapSize").Call(v.code())
	}
	return g.newImpl("HeldSize").Call(v.address())
}
