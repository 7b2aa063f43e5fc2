package gotypes

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gofield"
)

// A method is one that generated code calls.
type method struct {
	name      string
	signature *types.Signature
}

var (
	bytesType = types.NewSlice(types.Universe.Lookup("byte").Type())
	errorType = types.Universe.Lookup("error").Type()

	appendBinary    = newMethod("AppendBinary", []*types.Var{param("b", bytesType)}, bytesType, errorType)
	marshalBinary   = newMethod("MarshalBinary", nil, bytesType, errorType)
	unmarshalBinary = newMethod("UnmarshalBinary", []*types.Var{param("data", bytesType)}, errorType)
)

func param(name string, t types.Type) *types.Var {
	return types.NewParam(token.NoPos, nil, name, t)
}

func newMethod(name string, params []*types.Var, results ...types.Type) method {
	vars := make([]*types.Var, len(results))
	for i, t := range results {
		vars[i] = param("", t)
	}
	return method{name, types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(vars...), false)}
}

// named finds the method of m's name. Generated code calls methods on
// addressable values, so both kinds of receiver count.
func (t goType) named(m method) *types.Selection {
	return types.NewMethodSet(types.NewPointer(t.base)).Lookup(nil, m.name)
}

func (t goType) has(m method) bool {
	found := t.named(m)
	return found != nil && types.Identical(found.Type(), m.signature)
}

// depth counts the embedded fields through which t gets m.
func (t goType) depth(m method) int {
	return len(t.named(m).Index()) - 1
}

// nilKind names the sort of t if its zero value is a nil that generated code
// could not call a method on.
func (t goType) nilKind() string {
	switch t.base.Underlying().(type) {
	case *types.Interface:
		return "an interface"
	case *types.Pointer:
		return "a name for a pointer"
	}
	return ""
}

func (t goType) marshals() bool {
	return (t.has(appendBinary) || t.has(marshalBinary)) && t.has(unmarshalBinary)
}

// appends reports whether to use AppendBinary. One that is promoted from an embedded field,
// such as a time.Time, would bypass the type's own MarshalBinary and drop its other fields.
func (t goType) appends() bool {
	return t.has(appendBinary) && (!t.has(marshalBinary) || t.depth(appendBinary) <= t.depth(marshalBinary))
}

// triesToMarshal reports whether t has a method of binary marshalling, right or wrong, for all of its value.
func (t goType) triesToMarshal() bool {
	return slices.ContainsFunc([]method{appendBinary, marshalBinary, unmarshalBinary}, t.isCoveredBy)
}

// isCoveredBy reports whether t has a method of m's name that is its own, or else is
// promoted from the only field that it has.
func (t goType) isCoveredBy(m method) bool {
	if t.named(m) == nil {
		return false
	}
	holder := t.base
	for _, index := range t.named(m).Index()[:t.depth(m)] {
		s := holder.Underlying().(*types.Struct)
		for i := range s.NumFields() {
			if i != index && s.Field(i).Name() != "_" {
				return false
			}
		}
		if holder = s.Field(index).Type(); (goType{base: holder}).nilKind() != "" {
			return false
		}
	}
	return true
}

// leftOut returns a field that a type's marshalling cannot see, because it is promoted from
// another field, and that other field. It returns nils if there is none.
func (t goType) leftOut() (field, embedded *types.Var) {
	m := marshalBinary
	if t.appends() {
		m = appendBinary
	}
	holder := t.base
	for _, index := range t.named(m).Index()[:t.depth(m)] {
		s := holder.Underlying().(*types.Struct)
		for i := range s.NumFields() {
			if i != index && s.Field(i).Name() != "_" && gofield.Travels(reflect.StructTag(s.Tag(i))) {
				return s.Field(i), s.Field(index)
			}
		}
		holder = s.Field(index).Type()
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder = pointer.Elem()
		}
	}
	return nil, nil
}

// isProtobuf reports whether t is a protobuf message, and does not just embed one.
func (t goType) isProtobuf() bool {
	m := method{name: "ProtoReflect"}
	found := t.named(m)
	return found != nil && t.depth(m) == 0 &&
		types.Unalias(firstResult(found)).String() == "google.golang.org/protobuf/reflect/protoreflect.Message"
}

func firstResult(method *types.Selection) types.Type {
	for result := range method.Type().(*types.Signature).Results().Variables() {
		return result.Type()
	}
	return types.Typ[types.Invalid]
}

// lacksToMarshal says what t has in place of binary marshalling, and what it needs.
func (s *scope) lacksToMarshal(t goType) (has, needs string) {
	var lacks, wants []string
	if !t.has(appendBinary) && !t.has(marshalBinary) {
		lacks = append(lacks, s.lack(t, marshalBinary, appendBinary))
		wants = append(wants, fmt.Sprintf("%s (or %s)", s.spellMethod(marshalBinary), s.spellMethod(appendBinary)))
	}
	if !t.has(unmarshalBinary) {
		lacks = append(lacks, s.lack(t, unmarshalBinary))
		wants = append(wants, s.spellMethod(unmarshalBinary))
	}
	return strings.Join(lacks, " and "), strings.Join(wants, " and ")
}

func (s *scope) checkSerializer(custom *dsl.Custom, value, serializer goType) dsl.Diagnostics {
	name, span := s.spell(serializer.base), custom.Serializer.Span
	if kind := serializer.nilKind(); kind != "" {
		return problem(span, "name a concrete type, as S or *S, whose zero value is usable",
			"the serializer %s is %s, so its zero value is nil", name, kind)
	}
	var lacks, wants []string
	for _, m := range []method{
		newMethod("Append", []*types.Var{param("dst", bytesType), param("v", value.full())}, bytesType, errorType),
		newMethod("Decode", []*types.Var{param("src", bytesType)}, value.full(), errorType),
	} {
		if !serializer.has(m) {
			lacks = append(lacks, s.lack(serializer, m))
			wants = append(wants, s.spellMethod(m))
		}
	}
	if lacks == nil {
		return nil
	}
	return problem(span, "it needs "+strings.Join(wants, " and "),
		"%s is not a topo.Serializer[%s]: it has %s", name, s.spell(value.full()), strings.Join(lacks, " and "))
}

// lack says what t has in place of any one of the choices.
func (s *scope) lack(t goType, choices ...method) string {
	names := make([]string, len(choices))
	for i, m := range choices {
		if found := t.named(m); found != nil {
			return "the wrong signature " + m.name + strings.TrimPrefix(s.spell(found.Type()), "func")
		}
		names[i] = m.name
	}
	return "no method " + strings.Join(names, " or ")
}

func (s *scope) spellMethod(m method) string {
	return m.name + strings.TrimPrefix(s.spell(m.signature), "func")
}
