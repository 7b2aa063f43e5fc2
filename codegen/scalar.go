package codegen

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// A scalar is a type whose encoding is an unsigned integer of a fixed width.
type scalar struct {
	goType   string // empty if it is not predeclared
	width    int    // in bytes
	unsigned bool
}

var scalars = map[dsl.Kind]scalar{
	dsl.KindBool:     {"bool", 1, false},
	dsl.KindInt8:     {"int8", 1, false},
	dsl.KindInt16:    {"int16", 2, false},
	dsl.KindInt32:    {"int32", 4, false},
	dsl.KindInt64:    {"int64", 8, false},
	dsl.KindUint8:    {"byte", 1, true},
	dsl.KindUint16:   {"uint16", 2, true},
	dsl.KindUint32:   {"uint32", 4, true},
	dsl.KindUint64:   {"uint64", 8, true},
	dsl.KindFloat32:  {"float32", 4, false},
	dsl.KindFloat64:  {"float64", 8, false},
	dsl.KindDuration: {"", 8, false},
	dsl.KindEnum:     {"", 4, false},
}

// width returns the size of a scalar's encoding, and 0 for any other type.
func width(t *dsl.Type) int { return scalars[t.Kind].width }

// bitSize returns the number in names such as Uint32.
func bitSize(t *dsl.Type) string { return strconv.Itoa(8 * width(t)) }

// littleEndian returns the encoding/binary method for t, such as PutUint32.
func (g *generator) littleEndian(verb string, t *dsl.Type) *jen.Statement {
	return g.qual("encoding/binary", "LittleEndian").Dot(verb + "Uint" + bitSize(t))
}

// toBits converts a scalar to the unsigned integer of its width.
func (g *generator) toBits(t *dsl.Type, v place) jen.Code {
	switch {
	case scalars[t.Kind].unsigned:
		return g.plain(t, v)
	case t.Kind == dsl.KindBool:
		return g.impl("BoolByte").Call(g.plain(t, v))
	case t.Kind == dsl.KindFloat32, t.Kind == dsl.KindFloat64:
		return g.qual("math", "Float"+bitSize(t)+"bits").Call(g.plain(t, v))
	default:
		return jen.Id("uint" + bitSize(t)).Call(v.code())
	}
}

// fromBits undoes toBits, inside a function that has a decoder.
func (g *generator) fromBits(t *dsl.Type, bits jen.Code) jen.Code {
	switch {
	case isWordSized(t):
		return g.impl("Fit").Types(g.goType(t)).Call(g.id("d"), bits)
	case scalars[t.Kind].unsigned:
		return g.typed(t, bits)
	case t.Kind == dsl.KindBool:
		return g.typed(t, g.id("d").Dot("Bool").Call(bits))
	case t.Kind == dsl.KindFloat32, t.Kind == dsl.KindFloat64:
		return g.typed(t, g.qual("math", "Float"+bitSize(t)+"frombits").Call(bits))
	default:
		return g.goType(t).Call(bits)
	}
}

// A value is something of a known type, and where it is.
type value struct {
	typ *dsl.Type
	at  place
}

// fieldsOf returns the fields of the struct at v, without those that hold nothing.
func (g *generator) fieldsOf(s *dsl.Struct, v place) []value {
	var fields []value
	for _, f := range s.Fields {
		if !g.isEmpty(f.Type) {
			fields = append(fields, value{f.Type, v.dot(f.GoName)})
		}
	}
	return fields
}

// runs splits values into runs of scalars, which share one bounds check, and
// single values of other types.
func runs(values []value) [][]value {
	var all [][]value
	for i, v := range values {
		if i == 0 || width(v.typ) == 0 || width(values[i-1].typ) == 0 {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], v)
	}
	return all
}

// window returns the part of a run's bytes that starts at offset.
func window(run place, offset int) jen.Code {
	if offset == 0 {
		return run.code()
	}
	return run.code().Index(jen.Lit(offset).Op(":"))
}
