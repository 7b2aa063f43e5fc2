package codegen

import "github.com/topoc-dev/topoc/dsl"

// maxMinSize keeps sizes, which can double with each level of struct, within 32 bits.
const maxMinSize = 1 << 30

// maxNilArray is the size of the largest array that may be stored as nil. Input
// must have room for a larger one before memory is allocated for it.
const maxNilArray = 1 << 20

// timeSize is the length of a time in UTC.
const timeSize = 13

// A shape is what the generator needs to know about a type as a whole.
type shape struct {
	minSize     int  // of its encoding; 0 only for a struct that holds no value
	fullSize    int  // minSize, were no array stored as nil
	holdsMemory bool // outside the value itself, that can be measured without serializing
	shares      bool // an assignment will not do as a copy
	hasCustom   bool // at any depth
	hasMap      bool // at any depth, so it is no key
	outgrows    bool // it may take far more memory than minSize, as a custom type or an array may
	fallible    bool // encoding it calls something that returns an error
	openEnded   bool // its last leaf has no length when it ends a key
	oddEquality bool // == is not the equality of key encodings, or does not compile
}

func (g *generator) shape(t *dsl.Type) shape {
	if t.Go != nil && t.Kind != dsl.KindCustom {
		g.usesGoTypes = true
	}
	switch {
	case t.Kind == dsl.KindStruct:
		return g.structShape(t.Struct)
	case t.Array:
		return g.arrayShape(t)
	}
	s := g.shapeOfKind(t)
	s.fullSize = s.minSize
	s.shares = s.shares && !t.Immutable
	return s
}

func (g *generator) shapeOfKind(t *dsl.Type) shape {
	switch t.Kind {
	case dsl.KindString:
		return shape{minSize: 1, holdsMemory: true, openEnded: true}
	case dsl.KindBytes:
		return shape{minSize: 1, holdsMemory: true, shares: true, openEnded: true, oddEquality: true}
	case dsl.KindTime:
		return shape{minSize: timeSize, oddEquality: true}
	case dsl.KindList, dsl.KindOptional:
		elem := g.shape(t.Elem)
		return shape{minSize: 1, holdsMemory: true, shares: true, hasCustom: elem.hasCustom, hasMap: elem.hasMap, fallible: elem.fallible, oddEquality: true}
	case dsl.KindMap:
		key, elem := g.shape(t.Key), g.shape(t.Elem)
		return shape{
			minSize: 1, holdsMemory: true, shares: true, hasCustom: key.hasCustom || elem.hasCustom,
			hasMap: true, fallible: elem.fallible || sortsByBytes(t), oddEquality: true,
		}
	case dsl.KindCustom:
		return shape{minSize: 1, holdsMemory: isMeasured(t), shares: !t.Custom.IsAssignable(), hasCustom: true, outgrows: true, fallible: true, openEnded: true, oddEquality: true}
	default:
		return shape{minSize: width(t), oddEquality: isFloat(t)}
	}
}

func (g *generator) arrayShape(t *dsl.Type) shape {
	s := shape{fullSize: 1}
	if t.Kind == dsl.KindList {
		s = g.shape(t.Elem)
	}
	s.shares = s.shares && !t.Immutable
	s.outgrows, s.openEnded = true, t.Kind == dsl.KindBytes
	elementSize := max(s.fullSize, 1)
	s.minSize, s.fullSize = 1, addSizes(1, min(t.Len, maxMinSize/elementSize)*elementSize)
	if s.fullSize > 1+maxNilArray {
		s.minSize = s.fullSize
	}
	return s
}

// sortsByBytes reports whether the entries of a map are in the order of their
// keys' encodings. For a boolean of a named type, that is false first as well.
func sortsByBytes(t *dsl.Type) bool {
	return !isBasic(t.Key) || isFloat(t.Key) || t.Key.Kind == dsl.KindBool && !isPlain(t.Key)
}

func (g *generator) structShape(s *dsl.Struct) shape {
	all, ok := g.shapes[s]
	if ok {
		return all
	}
	g.usesGoTypes = g.usesGoTypes || s.Go != nil
	all = shape{shares: s.Partial, oddEquality: s.Partial}
	for _, f := range s.Fields {
		field := g.shape(f.Type)
		all.shares = all.shares || field.shares
		all.oddEquality = all.oddEquality || field.oddEquality
		if field.minSize == 0 {
			continue
		}
		all.minSize = addSizes(all.minSize, field.minSize)
		all.fullSize = addSizes(all.fullSize, field.fullSize)
		all.holdsMemory = all.holdsMemory || field.holdsMemory
		all.hasCustom = all.hasCustom || field.hasCustom
		all.hasMap = all.hasMap || field.hasMap
		all.outgrows = all.outgrows || field.outgrows
		all.fallible = all.fallible || field.fallible || s.Stream // a stream has AppendBinary
		all.openEnded = field.openEnded
	}
	g.shapes[s] = all
	return all
}

func addSizes(a, b int) int { return a + min(b, maxMinSize-a) }

// isEmpty reports whether t holds no value, so that there is nothing to do for it.
func (g *generator) isEmpty(t *dsl.Type) bool { return g.shape(t).minSize == 0 }
