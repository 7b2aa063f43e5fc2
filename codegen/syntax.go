package codegen

import (
	"strings"

	"github.com/dave/jennifer/jen"
)

// A place is an addressable Go expression, such as t.Path[i].X. Unlike a
// jennifer statement it is immutable, and so can be used twice.
type place string

func (p place) code() *jen.Statement { return jen.Id(string(p)) }

func (p place) deref() place { return "*" + p }

// address returns a pointer to p.
func (p place) address() *jen.Statement {
	if pointer, ok := strings.CutPrefix(string(p), "*"); ok {
		return jen.Id(pointer)
	}
	if strings.HasPrefix(string(p), "(*") && strings.HasSuffix(string(p), ")") {
		return p[2 : len(p)-1].code()
	}
	return jen.Op("&").Add(p.code())
}

// dot selects a field or method. Go sees through one pointer by itself.
func (p place) dot(name string) place {
	return place(strings.TrimPrefix(string(p), "*")).operand() + "." + place(name)
}

func (p place) index(i place) place { return p.operand() + "[" + i + "]" }

// operand returns p in a form that can take a suffix.
func (p place) operand() place {
	if strings.HasPrefix(string(p), "*") {
		return "(" + p + ")"
	}
	return p
}

func (p place) set(value jen.Code) *jen.Statement { return p.code().Op("=").Add(value) }
func (p place) isNil() *jen.Statement             { return p.code().Op("==").Nil() }
func (p place) notNil() *jen.Statement            { return p.code().Op("!=").Nil() }
func (p place) length() *jen.Statement            { return jen.Len(p.code()) }

// stmts is a list of statements.
type stmts = []jen.Code

// forEach returns a loop over x with the given variables, or nothing if body is empty.
func forEach(vars, x jen.Code, body stmts) stmts {
	if len(body) == 0 {
		return nil
	}
	return stmts{jen.For(jen.Add(vars).Op(":=").Range().Add(x)).Block(body...)}
}

// rangeOver returns the clause of a loop over a map, with the variables that are used.
func rangeOver(m, k, v place, usesKey, usesValue bool) jen.Code {
	switch {
	case usesKey && usesValue:
		return jen.List(k.code(), v.code()).Op(":=").Range().Add(m.code())
	case usesValue:
		return jen.List(jen.Id("_"), v.code()).Op(":=").Range().Add(m.code())
	case usesKey:
		return k.code().Op(":=").Range().Add(m.code())
	}
	return jen.Range().Add(m.code())
}

// when returns an if statement, or nothing if body is empty.
func when(condition jen.Code, body stmts) stmts {
	if len(body) == 0 {
		return nil
	}
	return stmts{jen.If(condition).Block(body...)}
}

// sum joins terms with plus signs.
func sum(terms []jen.Code) jen.Code {
	return jen.Custom(jen.Options{Separator: "+"}, terms...)
}

// literal returns the braces of a composite literal, with one element a line.
func literal(elements ...jen.Code) jen.Code {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

// listLiteral is literal, but keeps a lone element on the line.
func listLiteral(elements []jen.Code) jen.Code {
	if len(elements) == 1 {
		return jen.Values(elements...)
	}
	return literal(elements...)
}

// keyed returns an element of a struct literal.
func keyed(field string, value jen.Code) jen.Code { return jen.Id(field).Op(":").Add(value) }

func byteSlice() *jen.Statement { return jen.Index().Byte() }

func bytesAndError() *jen.Statement { return jen.Params(byteSlice(), jen.Error()) }
