package codegen

import "github.com/topoc-dev/topoc/dsl"

// maxMinSize keeps sizes, which can double with each level of struct, within 32 bits.
const maxMinSize = 1 << 30

// timeSize is the length of a time in UTC.
const timeSize = 13

// A shape is what the generator needs to know about a type as a whole.
type shape struct {
	minSize      int  // of its encoding; 0 only for a struct that holds no value
	holdsMemory  bool // outside the value itself, custom types aside
	shares       bool // an assignment is not a deep copy
	hasCustom    bool // at any depth
	hasMap       bool // at any depth, so it is no key
	inlineCustom bool // the size in memory depends on a custom type's
	fallible     bool // encoding it calls something that returns an error
	openEnded    bool // its last leaf has no length when it ends a key
	oddEquality  bool // == is not the equality of key encodings, or does not compile
}

func (g *generator) shape(t *dsl.Type) shape {
	switch t.Kind {
	case dsl.KindString:
		return shape{minSize: 1, holdsMemory: true, openEnded: true}
	case dsl.KindBytes:
		return shape{minSize: 1, holdsMemory: true, shares: true, openEnded: true, oddEquality: true}
	case dsl.KindTime:
		return shape{minSize: timeSize, oddEquality: true}
	case dsl.KindList, dsl.KindMap, dsl.KindOptional:
		elem := g.shape(t.Elem)
		return shape{minSize: 1, holdsMemory: true, shares: true, hasCustom: elem.hasCustom, hasMap: elem.hasMap || t.Kind == dsl.KindMap, fallible: elem.fallible, oddEquality: true}
	case dsl.KindCustom:
		return shape{minSize: 1, shares: true, hasCustom: true, inlineCustom: true, fallible: true, openEnded: true, oddEquality: true}
	case dsl.KindStruct:
		return g.structShape(t.Struct)
	default:
		return shape{minSize: scalars[t.Kind].width, oddEquality: t.Kind == dsl.KindFloat32 || t.Kind == dsl.KindFloat64}
	}
}

func (g *generator) structShape(s *dsl.Struct) shape {
	all, ok := g.shapes[s]
	if ok {
		return all
	}
	for _, f := range s.Fields {
		field := g.shape(f.Type)
		if field.minSize == 0 {
			continue
		}
		all.minSize = addSizes(all.minSize, field.minSize)
		all.holdsMemory = all.holdsMemory || field.holdsMemory
		all.shares = all.shares || field.shares
		all.hasCustom = all.hasCustom || field.hasCustom
		all.hasMap = all.hasMap || field.hasMap
		all.inlineCustom = all.inlineCustom || field.inlineCustom
		all.fallible = all.fallible || field.fallible || s.Stream // a stream has AppendBinary
		all.oddEquality = all.oddEquality || field.oddEquality
		all.openEnded = field.openEnded
	}
	g.shapes[s] = all
	return all
}

func addSizes(a, b int) int { return a + min(b, maxMinSize-a) }

// isEmpty reports whether t holds no value, so that there is nothing to do for it.
func (g *generator) isEmpty(t *dsl.Type) bool { return g.shape(t).minSize == 0 }
