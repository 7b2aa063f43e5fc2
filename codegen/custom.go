package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// namedType returns t without its pointer.
func (g *generator) namedType(t dsl.GoType) *jen.Statement { return g.qual(t.ImportPath, t.Name) }

func (g *generator) customType(c *dsl.Custom) *jen.Statement {
	if c.Type.Pointer {
		return jen.Op("*").Add(g.namedType(c.Type))
	}
	return g.namedType(c.Type)
}

// serializerMethod returns a method of a zero serializer. Going through a
// pointer finds it whichever receiver it has.
func (g *generator) serializerMethod(c *dsl.Custom, name string) jen.Code {
	return jen.New(g.namedType(*c.Serializer)).Dot(name)
}

// serializer returns a topoimpl.AppendFunc for the custom value at v. It binds
// methods, since going through an interface would move the tuple to the heap.
func (g *generator) serializer(c *dsl.Custom, v place) jen.Code {
	switch {
	case c.Serializer != nil:
		return g.impl("Serialized").Call(v.code(), g.serializerMethod(c, "Append"))
	case c.Appends:
		return (v.operand() + ".AppendBinary").code()
	default:
		return g.impl("Marshaled").Call((v.operand() + ".MarshalBinary").code())
	}
}

// deserializer returns a function from bytes to a new value of c and an error.
func (g *generator) deserializer(c *dsl.Custom) jen.Code {
	if c.Serializer != nil {
		return g.serializerMethod(c, "Decode")
	}
	x, err := g.local("x"), g.local("err")
	var list stmts
	if c.Type.Pointer {
		list = stmts{x.set(jen.New(g.namedType(c.Type)))}
	}
	list = append(list, err.set(x.dot("UnmarshalBinary").code().Call(g.id("src"))), jen.Return(x.code(), err.code()))
	return jen.Func().Params(g.id("src").Add(byteSlice())).Params(x.code().Add(g.customType(c)), err.code().Error()).Block(list...)
}

// orIfNil returns present, an if statement that calls the user's code, with
// absent in its stead for a nil pointer.
func orIfNil(c *dsl.Custom, v place, present, absent jen.Code) stmts {
	if !c.Type.Pointer {
		return stmts{present}
	}
	return stmts{jen.If(v.isNil()).Block(absent).Else().Add(present)}
}
