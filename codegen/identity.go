package codegen

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// An identity stands for some values of a tuple, as a Go type on which == is the
// equality of their key encodings. It is the key of a window or a join, or what
// a distinct counts.
//
// Most values stand for themselves, a time for itself in UTC, and a float as its
// word. If any is of another sort, a topoimpl.Packer makes a string of them all.
type identity struct {
	// parts has a field for each value, as checkpoints describe it.
	parts *dsl.Struct
	// held is the one value, or a struct of several, before any packing.
	held *dsl.Type
	// packer is empty if there is no packing.
	packer place
}

var (
	stringType = &dsl.Type{Kind: dsl.KindString}
	int64Type  = &dsl.Type{Kind: dsl.KindInt64}
	wordType   = &dsl.Type{Kind: dsl.KindUint64}
	doubleType = &dsl.Type{Kind: dsl.KindFloat64}
)

func structOf(s *dsl.Struct) *dsl.Type { return &dsl.Type{Kind: dsl.KindStruct, Struct: s} }

func newField(name, goName string, t *dsl.Type) *dsl.Field {
	return &dsl.Field{Named: dsl.Named{Name: name, GoName: goName}, Type: t}
}

func isFloat(t *dsl.Type) bool { return t.Kind == dsl.KindFloat32 || t.Kind == dsl.KindFloat64 }

// needPacking reports whether an identity cannot hold some values as they are.
func (g *generator) needPacking(values []value) bool {
	return slices.ContainsFunc(values, func(v value) bool {
		return g.shape(v.typ).oddEquality && v.typ.Kind != dsl.KindTime && !isFloat(v.typ)
	})
}

// newIdentity declares what the identity of the values at some paths needs.
// Role tells its names from those of the operator's other identities.
func (o *operator) newIdentity(role, summary string, paths []dsl.Path, values []value, isPacked bool) identity {
	id := identity{parts: &dsl.Struct{}}
	held := &dsl.Struct{Named: dsl.Named{GoName: o.privateName(role)}}
	for i, v := range values {
		described, kept := v.typ, v.typ
		if isFloat(v.typ) && !isPacked {
			described, kept = doubleType, wordType // which have the same bytes
		}
		id.parts.Fields = append(id.parts.Fields, newField(paths[i].String(), "", described))
		held.Fields = append(held.Fields, newField("", partName(held, paths[i]), kept))
	}
	if id.held = held.Fields[0].Type; len(values) > 1 {
		id.held = structOf(held)
		o.declareStruct(held, "is "+summary+".")
	}
	if isPacked {
		id.packer = place(o.privateName(role + "Packer"))
		o.declare(comment("%s packs %s.", id.packer, summary).Var().Add(id.packer.code()).Op("=").Add(o.packerLiteral(id.held)))
	}
	return id
}

// partName names a further field of s after the end of its path.
func partName(s *dsl.Struct, path dsl.Path) string {
	want := path[len(path)-1].OwnGoName()
	name := want
	for n := 2; slices.ContainsFunc(s.Fields, func(f *dsl.Field) bool { return f.GoName == name }); n++ {
		name = want + strconv.Itoa(n)
	}
	return name
}

func (o *operator) packerLiteral(t *dsl.Type) jen.Code {
	elements := []jen.Code{keyed("AppendKey", o.appendKeyFunc(t))}
	if o.Window != nil { // a join stores whole tuples, and no keys
		reader := jen.Func().Params(o.id("key").Op("*").Add(o.goType(t)), o.keyReaderParam()).Block(o.newBody().readKey(t, o.local("key").deref(), true)...)
		elements = append(elements, keyed("ReadKey", reader), keyed("Codec", o.codec(t, false)))
	}
	return o.impl("Packer").Types(o.goType(t)).Add(literal(elements...))
}

// comparable returns the type that stands for the values.
func (id identity) comparable() *dsl.Type {
	if id.packer != "" {
		return stringType
	}
	return id.held
}

// hold returns the values as an id.held.
func (g *generator) hold(id identity, values []value) jen.Code {
	var parts []jen.Code
	for i, v := range values {
		switch {
		case id.packer == "" && v.typ.Kind == dsl.KindTime:
			parts = append(parts, v.at.dot("UTC").code().Call())
		case id.packer == "" && isFloat(v.typ):
			parts = append(parts, g.keyWords(v.typ, v.at)...)
		default:
			parts = append(parts, g.convert(v, id.parts.Fields[i].Type))
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return g.goType(id.held).Values(parts...)
}

// heldPart undoes hold for value i, whose type is t.
func (g *generator) heldPart(id identity, held place, i int, t *dsl.Type) jen.Code {
	if len(id.parts.Fields) > 1 {
		held = held.dot(id.held.Struct.Fields[i].GoName)
	}
	if id.packer == "" && isFloat(t) {
		return g.fromWord(t, held.code())
	}
	return held.code()
}

// keyValues returns the key of the local t, a tuple of the subscription.
func (g *generator) keyValues(in *dsl.Input) []value {
	var values []value
	for _, path := range in.Keys {
		values = append(values, value{path.Type(), g.follow(in, path)})
	}
	return values
}

// keyOf returns the function that finds the identity of a tuple's key.
func (g *generator) keyOf(id identity, in *dsl.Input) jen.Code {
	key := g.hold(id, g.keyValues(in))
	if id.packer != "" {
		key = id.packer.dot("Pack").code().Call(key)
	}
	return jen.Func().Params(g.id("t").Op("*").Add(g.tupleType(in.Feed))).Add(g.goType(id.comparable())).Block(jen.Return(key))
}

// identityKey returns the topoimpl.StateKey of an identity.
func (g *generator) identityKey(id identity) jen.Code {
	if id.packer == "" {
		return g.stateKeyLiteral(id.parts, id.held, g.codec(id.held, false))
	}
	codec := g.impl("Codec").Types(jen.String()).Values(keyed("Append", id.packer.dot("Append").code()), keyed("Decode", id.packer.dot("Decode").code()))
	return g.stateKeyLiteral(id.parts, stringType, codec)
}
