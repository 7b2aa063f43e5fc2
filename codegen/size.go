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
	return append(append(stmts{g.id("n").Op(":=").Add(sum(terms))}, rest...), jen.Return(g.id("n")))
}

// measure gives the memory that v holds outside itself: an expression, and
// statements that add the rest to n. Both are nil if it holds none.
func (f *body) measure(t *dsl.Type, v place) (term jen.Code, rest stmts) {
	if !f.shape(t).holdsMemory {
		return nil, nil
	}
	switch t.Kind {
	case dsl.KindList:
		return f.impl("ListSize").Call(v.code()), f.eachElement(v, func(elem place) stmts { return f.addSizes(value{t.Elem, elem}) })
	case dsl.KindMap:
		return f.impl("MapSize").Call(v.code()), f.measureEntries(t, v)
	case dsl.KindOptional:
		return f.impl("PointerSize").Call(v.code()), when(v.notNil(), f.addSizes(value{t.Elem, v.deref()}))
	case dsl.KindStruct:
		if f.library[t.Struct] != nil {
			terms, more := f.measureAll(f.fieldsOf(t.Struct, v))
			return sum(terms), more
		}
		return f.callHelper(t.Struct, verbSize, v), nil
	default:
		return v.length(), nil
	}
}

func (f *body) measureAll(values []value) (terms []jen.Code, rest stmts) {
	for _, v := range values {
		if term, more := f.measure(v.typ, v.at); term != nil {
			terms, rest = append(terms, term), append(rest, more...)
		}
	}
	return terms, rest
}

// addSizes adds to n all that values hold outside themselves.
func (f *body) addSizes(values ...value) stmts {
	terms, rest := f.measureAll(values)
	if len(terms) == 0 {
		return nil
	}
	return append(stmts{f.id("n").Op("+=").Add(sum(terms))}, rest...)
}

func (f *body) measureEntries(t *dsl.Type, m place) stmts {
	defer f.enter()()
	k, v := f.variable("k"), f.variable("v")
	if !f.shape(t.Key).holdsMemory {
		k = "_"
	}
	vars := k.code()
	if f.shape(t.Elem).holdsMemory {
		vars = jen.List(k.code(), v.code())
	}
	return forEach(vars, m.code(), f.addSizes(value{t.Key, k}, value{t.Elem, v}))
}
