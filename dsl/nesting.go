package dsl

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// A shape sums up a type. A struct's is worked out once, because expanding
// structs in place can take exponential time.
type shape struct {
	depth int
	// faulty says that the depth means nothing, because of a reported error.
	faulty bool
	hasMap bool
	// looseEquality is a Go type in it whose equal values may differ in their bytes.
	looseEquality *Type
	key           signature
}

// checkNesting refuses types that contain themselves or nest too deeply.
// Any other types that these use must have been through it already.
func checkNesting(decls []*typeDecl) {
	unmeasured := func(t *typeDecl) bool { return t.shape.depth == 0 }
	walk[*typeDecl, typeUse]{
		edges: func(t *typeDecl) []typeUse {
			if unmeasured(t) {
				return t.uses
			}
			return nil
		},
		target: func(u typeUse) *typeDecl { return u.target },
		cycle:  reportTypeCycle,
		done: func(t *typeDecl) {
			if unmeasured(t) {
				t.home.measure(t)
			}
		},
	}.from(decls)
}

func reportTypeCycle(cycle []typeUse) {
	last := cycle[len(cycle)-1]
	owner := last.target
	var steps []string
	for _, use := range cycle {
		steps = append(steps, words.Clip(owner.Struct.Name)+"."+use.field.Name)
		owner = use.target
	}
	c := last.owner.home
	c.errorf(last.at, "%s %s contains itself: %s", owner.sort, quoted(owner.Struct.Name), formatPath(append(steps, owner.Struct.Name))).
		hint("no type may, even through a list, map or optional; refer to the other value by an id")
	if !slices.ContainsFunc(cycle, func(use typeUse) bool { return !use.owner.isResult() }) {
		c.holdCircular()
	}
}

func (c *checker) measure(decl *typeDecl) {
	if decl.Kind != KindStruct {
		return
	}
	whole := shape{depth: 1, key: emptySignature}
	for _, field := range decl.Struct.Fields {
		reported := len(c.diags)
		part := c.checkDepth("field", field.Named, field.Type)
		if len(c.diags) > reported && decl.Struct.Go != nil {
			c.diags[reported].see(field.Span, "the field is here").Span = decl.span()
		}
		whole = shape{max(whole.depth, part.depth+1), whole.faulty || part.faulty, whole.hasMap || part.hasMap, cmp.Or(whole.looseEquality, part.looseEquality), whole.key.then(part.key)}
	}
	decl.shape = whole
}

// checkDepth returns the shape of a field's or state's type.
func (c *checker) checkDepth(sort string, owner Named, t *Type) shape {
	s := c.shapeOf(t)
	if s.depth > parser.MaxTypeDepth && !s.faulty {
		c.errorAt(owner.Span, "the type of %s %s is nested deeper than the limit of %d", sort, quoted(owner.Name), parser.MaxTypeDepth).
			hint("each struct, list, map and optional is one level")
		s.faulty = true
	}
	return s
}

func (c *checker) shapeOf(t *Type) shape {
	s := c.shapeOfParts(t)
	if t.equalityMethod() != "" {
		s.looseEquality = t
	}
	return s
}

func (c *checker) shapeOfParts(t *Type) shape {
	switch {
	case t.Kind == KindStruct:
		s := c.structs[t.Struct].shape
		s.faulty = s.faulty || s.depth == 0 // not yet measured, so part of a cycle
		return s
	case t.Elem != nil:
		s := c.shapeOf(t.Elem)
		if t.Key != nil {
			key := c.shapeOf(t.Key)
			s.depth, s.faulty = max(s.depth, key.depth), s.faulty || key.faulty
		}
		s.depth++
		s.hasMap = s.hasMap || t.Kind == KindMap
		s.key = signatureOf(t.Kind).then(s.key)
		return s
	}
	return shape{key: signatureOf(t.Kind)}
}

// A signature is a polynomial hash of the kinds of value in a key, in order.
// Keys with different signatures are never equal.
type signature struct{ sum, scale uint64 }

var emptySignature = signature{scale: 1}

// signatureOf gives one signature to the kinds whose values can hash alike.
func signatureOf(k Kind) signature {
	switch {
	case k.isInteger(), k == KindEnum, k == KindDuration:
		k = KindInt64
	case k == KindFloat32:
		k = KindFloat64
	case k == KindBytes, k == KindCustom:
		k = KindString
	}
	return signature{sum: uint64(k), scale: 1_000_003}
}

func (s signature) then(next signature) signature {
	const prime = 1<<61 - 1
	times := func(a, b uint64) uint64 {
		hi, lo := bits.Mul64(a, b)
		return bits.Rem64(hi, lo, prime)
	}
	return signature{(times(s.sum, next.scale) + next.sum) % prime, times(s.scale, next.scale)}
}
