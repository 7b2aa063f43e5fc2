package codegen

import (
	"go/types"
	"strings"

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
	case c.Protobuf:
		options := g.proto("MarshalOptions").Values(keyed("AllowPartial", jen.True()), keyed("Deterministic", jen.True()))
		return jen.Func().Params(g.id("dst").Add(byteSlice())).Add(bytesAndError()).Block(jen.Return(options.Dot("MarshalAppend").Call(g.id("dst"), v.code())))
	case c.Appends:
		return customMethod(c, v, "AppendBinary")
	default:
		return g.impl("Marshaled").Call(customMethod(c, v, "MarshalBinary"))
	}
}

// customMethod selects a method of the custom value at v. Go sees through a
// pointer to that value only if the value is no pointer itself.
func customMethod(c *dsl.Custom, v place, name string) *jen.Statement {
	if c.Type.Pointer {
		v = v.operand()
	}
	return v.dot(name).code()
}

// marshalsInPlace reports whether generated code calls MarshalBinary itself, and
// not through a function value. Once that call is inlined, a UUID's bytes stay on the stack.
func marshalsInPlace(c *dsl.Custom) bool { return c.Flat && !c.Appends }

// marshal sets a new variable to the bytes of the custom value at v.
func (f *body) marshal(c *dsl.Custom, v place) (raw place, steps stmts) {
	raw, err := f.fresh("raw"), f.local("err")
	message := "serializing " + strings.ReplaceAll(c.Name, "%", "%%") + ": %w"
	f.usesErr = true // an err of its own would hide the function's, and might leave that unused
	return raw, stmts{
		jen.Var().Add(raw.code()).Add(byteSlice()),
		jen.If(jen.List(raw.code(), err.code()).Op("=").Add(customMethod(c, v, "MarshalBinary")).Call(), err.notNil()).
			Block(jen.Return(jen.Nil(), f.qual("fmt", "Errorf").Call(jen.Lit(message), err.code()))),
	}
}

// deserializer returns a function from bytes to a new value of the custom type t
// and an error. like is some value of that type.
func (g *generator) deserializer(t *dsl.Type, like place) jen.Code {
	c := t.Custom
	if c.Serializer != nil {
		return g.serializerMethod(c, "Decode")
	}
	unmarshalMessage := func() *jen.Statement {
		return g.proto("UnmarshalOptions").Values(keyed("AllowPartial", jen.True())).Dot("Unmarshal")
	}
	switch {
	case g.canSpell(t.Go):
	case c.Protobuf:
		return g.impl("PointerUnmarshaler").Call(like.code(), unmarshalMessage())
	case c.Type.Pointer:
		return g.impl("PointerUnmarshaler").Call(like.code(), g.impl("UnmarshalBinary"))
	default:
		return g.impl("Unmarshaler").Call(like.address())
	}
	x, err := g.local("x"), g.local("err")
	var list stmts
	if c.Type.Pointer {
		list = stmts{x.set(jen.New(g.customPointee(t)))}
	}
	call := x.dot("UnmarshalBinary").code().Call(g.id("src"))
	if c.Protobuf {
		call = unmarshalMessage().Call(g.id("src"), x.code())
	}
	list = append(list, err.set(call), jen.Return(x.code(), err.code()))
	return jen.Func().Params(g.id("src").Add(byteSlice())).Params(x.code().Add(g.goType(t)), err.code().Error()).Block(list...)
}

// customPointee returns what a custom type that is a pointer points to.
func (g *generator) customPointee(t *dsl.Type) jen.Code {
	if t.Go == nil {
		return g.namedType(t.Custom.Type)
	}
	return g.spell(t.Go.Underlying().(*types.Pointer).Elem())
}

// orIfNil returns present, an if statement that calls the user's code, with
// absent in its stead for a nil pointer.
func orIfNil(c *dsl.Custom, v place, present, absent jen.Code) stmts {
	if !c.Type.Pointer {
		return stmts{present}
	}
	return stmts{jen.If(v.isNil()).Block(absent).Else().Add(present)}
}
