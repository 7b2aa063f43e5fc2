package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) enum(e *dsl.Enum) []jen.Code {
	decls := []jen.Code{doc(e.GoName, "is the enum "+e.Name+".", e.Doc).Type().Id(e.GoName).Int32()}
	var constants []jen.Code
	for i, m := range e.Members {
		constant := jen.Null()
		if len(m.Doc) > 0 {
			constant = doc(m.GoName, "is the member "+m.Name+".", m.Doc)
		}
		if constant.Id(m.GoName); i == 0 {
			constant.Id(e.GoName).Op("=").Iota()
		}
		constants = append(constants, constant)
	}
	if len(constants) > 0 {
		decls = append(decls, comment("The members of %s.", e.GoName).Const().Defs(constants...))
	}
	return append(decls, g.enumString(e), g.enumMarshal(e), g.enumUnmarshal(e))
}

func (g *generator) enumString(e *dsl.Enum) jen.Code {
	v := g.local("v")
	var cases []jen.Code
	for _, m := range e.Members {
		cases = append(cases, jen.Case(jen.Id(m.GoName)).Block(jen.Return(jen.Lit(m.Name))))
	}
	other := jen.Return(g.qual("fmt", "Sprintf").Call(jen.Lit(e.GoName+"(%d)"), jen.Int32().Call(v.code())))
	return comment("String returns the declared name of %s, or its number if it has none.", v).
		Func().Params(v.code().Id(e.GoName)).Id("String").Params().String().Block(switchOr(v.code(), cases, other))
}

func (g *generator) enumMarshal(e *dsl.Enum) jen.Code {
	v := g.local("v")
	list := stmts{jen.Return(jen.Nil(), g.notMember(e, "%d", jen.Int32().Call(v.code())))}
	if n := len(e.Members); n > 0 {
		outside := v.code().Op("<").Id(e.Members[0].GoName).Op("||").Add(v.code()).Op(">").Id(e.Members[n-1].GoName)
		list = append(when(outside, list), jen.Return(byteSlice().Call(v.dot("String").code().Call()), jen.Nil()))
	}
	return comment("MarshalText returns the declared name of %s, and fails if it has none.", v).
		Func().Params(v.code().Id(e.GoName)).Id("MarshalText").Params().Add(bytesAndError()).Block(list...)
}

func (g *generator) enumUnmarshal(e *dsl.Enum) jen.Code {
	v, text := g.local("v"), g.local("text")
	var cases []jen.Code
	for _, m := range e.Members {
		cases = append(cases, jen.Case(jen.Lit(m.Name)).Block(v.deref().set(jen.Id(m.GoName))))
	}
	list := stmts{switchOr(jen.String().Call(text.code()), cases, jen.Return(g.notMember(e, "%q", text.code())))}
	if len(cases) > 0 {
		list = append(list, jen.Return(jen.Nil()))
	}
	return comment("UnmarshalText sets %s to the member with the given declared name.", v).
		Func().Params(v.code().Op("*").Id(e.GoName)).Id("UnmarshalText").Params(text.code().Add(byteSlice())).Error().Block(list...)
}

func (g *generator) notMember(e *dsl.Enum, format string, arg jen.Code) jen.Code {
	return g.qual("fmt", "Errorf").Call(jen.Lit(format+" is not a member of the enum "+e.Name), arg)
}

// switchOr returns a switch with other as its default, or other alone if there are no cases.
func switchOr(tag jen.Code, cases []jen.Code, other jen.Code) jen.Code {
	if len(cases) == 0 {
		return other
	}
	return jen.Switch(tag).Block(append(cases, jen.Default().Block(other))...)
}
