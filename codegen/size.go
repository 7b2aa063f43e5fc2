package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) sizeMethod(s *dsl.Struct, name string) jen.Code {
	return g.method(s, name).Int().Block(g.totalSize(g.fieldsOf(s, g.local("t")))...)
}

// totalSize returns the memory that values hold outside themselves. One of them must hold some.
func (g *generator) totalSize(values []value) stmts {
	terms, rest := g.newBody().measureAll(values)
	if len(rest) == 0 {
		return stmts{jen.Return(sum(terms))}
	}
	if len(terms) == 0 {
		terms = []jen.Code{jen.Lit(0)}
	}
	return append(append(stmts{g.id("n").Op(":=").Add(sum(terms))}, rest...), jen.Return(g.id("n")))
}

// measure gives the memory that v holds outside itself: an expression, and
// statements that add the rest to n. Either may be nil.
func (f *body) measure(t *dsl.Type, v place) (term jen.Code, rest stmts) {
	if !f.shape(t).holdsMemory {
		return nil, nil
	}
	switch t.Kind {
	case dsl.KindList:
		if !t.Array {
			term = f.impl("ListSize").Call(v.code())
		}
		return term, f.eachElement(v, func(elem place) stmts { return f.addSizes(value{t.Elem, elem}) })
	case dsl.KindMap:
		return f.impl("MapSize").Call(v.code()), f.measureEntries(t, v)
	case dsl.KindOptional:
		return f.impl("PointerSize").Call(v.code()), when(v.notNil(), f.addSizes(value{t.Elem, pointee(t, v)}))
	case dsl.KindStruct:
		if !f.isInline(t.Struct) {
			return f.callHelper(t.Struct, verbSize, v), nil
		}
		terms, more := f.measureAll(f.fieldsOf(t.Struct, v))
		if len(terms) > 0 {
			term = sum(terms)
		}
		return term, more
	case dsl.KindCustom:
		return f.measureCustom(t, v)
	default:
		return v.length(), nil
	}
}

func (f *body) measureAll(values []value) (terms []jen.Code, rest stmts) {
	for _, v := range values {
		term, more := f.measure(v.typ, v.at)
		if rest = append(rest, more...); term != nil {
			terms = append(terms, term)
		}
	}
	return terms, rest
}

// addSizes adds to n all that values hold outside themselves.
func (f *body) addSizes(values ...value) stmts {
	terms, rest := f.measureAll(values)
	return append(f.addTerms(terms), rest...)
}

func (f *body) addTerms(terms []jen.Code) stmts {
	if len(terms) == 0 {
		return nil
	}
	return stmts{f.id("n").Op("+=").Add(sum(terms))}
}

func (f *body) measureEntries(t *dsl.Type, m place) stmts {
	defer f.enter()()
	k, v := f.variable("k"), f.variable("v")
	list := f.addSizes(value{t.Key, k}, value{t.Elem, v})
	if len(list) == 0 {
		return nil
	}
	return stmts{jen.For(rangeOver(m, k, v, f.shape(t.Key).holdsMemory, f.shape(t.Elem).holdsMemory)).Block(list...)}
}
