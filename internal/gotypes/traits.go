package gotypes

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
)

var basicKinds = map[types.BasicKind]dsl.Kind{
	types.Bool: dsl.KindBool, types.String: dsl.KindString,
	types.Int8: dsl.KindInt8, types.Int16: dsl.KindInt16, types.Int32: dsl.KindInt32, types.Int64: dsl.KindInt64, types.Int: dsl.KindInt64,
	types.Uint8: dsl.KindUint8, types.Uint16: dsl.KindUint16, types.Uint32: dsl.KindUint32, types.Uint64: dsl.KindUint64, types.Uint: dsl.KindUint64,
	types.Float32: dsl.KindFloat32, types.Float64: dsl.KindFloat64,
}

// isPlain reports whether t is a number, a string or a boolean, or a slice or array of those.
func isPlain(t types.Type) bool {
	for seen := map[types.Type]bool{}; !seen[t]; {
		seen[t] = true
		switch u := t.Underlying().(type) {
		case *types.Basic:
			return basicKinds[u.Kind()] != 0
		case *types.Slice:
			t = u.Elem()
		case *types.Array:
			t = u.Elem()
		}
	}
	return false
}

// isFlat reports whether t has no pointer in it but strings. Such a type is comparable too.
func (s *scope) isFlat(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() != types.UnsafePointer && u.Kind() != types.Invalid
	case *types.Array:
		return s.isFlat(u.Elem())
	case *types.Struct:
		if _, known := s.flat[u]; !known {
			s.flat[u] = false // for a struct that contains itself, in code that does not compile
			s.flat[u] = !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !s.isFlat(f.Type()) })
		}
		return s.flat[u]
	}
	return false
}

// holdsLock reports whether go vet objects to a copy of t. A seen type has no lock, or contains itself.
func holdsLock(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Array:
		return holdsLock(u.Elem(), seen)
	case *types.Struct:
		return locks(types.NewPointer(t)) && !locks(t) ||
			slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holdsLock(f.Type(), seen) })
	}
	return false
}

func locks(t types.Type) bool {
	methods := types.NewMethodSet(t)
	return methods.Lookup(nil, "Lock") != nil && methods.Lookup(nil, "Unlock") != nil
}

func (s *scope) isKeyable(t *dsl.Type) bool { return t.Go != nil && s.isFlat(t.Go) && !s.isPartial(t) }

// isPartial reports whether a flat type has a field that does not travel, so that two keys could arrive as one.
func (s *scope) isPartial(t *dsl.Type) bool {
	if t.Kind != dsl.KindStruct {
		return t.Elem != nil && s.isPartial(t.Elem)
	}
	if _, known := s.partial[t.Struct]; !known {
		s.partial[t.Struct] = false // for a struct that contains itself, which is reported
		s.partial[t.Struct] = t.Struct.Partial || slices.ContainsFunc(t.Struct.Fields, func(f *dsl.Field) bool { return s.isPartial(f.Type) })
	}
	return s.partial[t.Struct]
}

// whyPrivate gives [dsl.Type.Private]. For all but a struct or a leaf, the underlying type can stand in.
func (s *scope) whyPrivate(t *dsl.Type) string {
	switch part := s.hidden(t.Go); {
	case part == nil:
	case t.Key != nil && t.Key.Private != "":
		return t.Key.Private
	case t.Elem != nil:
		return t.Elem.Private
	case t.Kind != dsl.KindStruct && t.Kind != dsl.KindCustom:
	case part.Exported():
		return fmt.Sprintf("the package %q is internal", part.Pkg().Path())
	default:
		return part.Name() + " is not exported"
	}
	return ""
}

// maxInlineFields bounds the code for a struct that has no name to write, since that is repeated wherever it is used.
const maxInlineFields = 10_000

// countInline needs to have been called for the types that t holds.
func (s *scope) countInline(t *dsl.Type) int {
	count := s.inline[t.Key] + s.inline[t.Elem]
	if _, isAnonymous := t.Go.(*types.Struct); t.Kind == dsl.KindStruct && (isAnonymous || t.Private != "") {
		for _, field := range t.Struct.Fields {
			count += 1 + s.inline[field.Type]
		}
	}
	s.inline[t] = count
	return count
}

// hidden returns the part of t that generated code cannot write, or nil if it can write all of it.
func (s *scope) hidden(t types.Type) types.Object {
	switch t := t.(type) {
	case *types.Alias:
		if s.hiddenName(t.Obj(), t.TypeArgs()) == nil {
			return nil
		}
		return s.hidden(t.Rhs())
	case *types.Named:
		return s.hiddenName(t.Obj(), t.TypeArgs())
	case *types.Map:
		if key := s.hidden(t.Key()); key != nil {
			return key
		}
		return s.hidden(t.Elem())
	case interface{ Elem() types.Type }:
		return s.hidden(t.Elem())
	case *types.Struct:
		for field := range t.Fields() {
			if !s.canSelect(field) {
				return field
			}
			if part := s.hidden(field.Type()); part != nil {
				return part
			}
		}
	}
	return nil
}

func (s *scope) hiddenName(name *types.TypeName, args *types.TypeList) types.Object {
	if p := name.Pkg(); p != nil && p != s.local && (!name.Exported() || !mayImport(s.pkg.Path, p.Path())) {
		return name
	}
	for arg := range args.Types() {
		if part := s.hidden(arg); part != nil {
			return part
		}
	}
	return nil
}

func (s *scope) canSelect(field *types.Var) bool { return field.Exported() || field.Pkg() == s.local }
