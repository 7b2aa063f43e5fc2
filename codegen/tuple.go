package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// tupleType returns the type of what a subscription to the feed receives.
func (g *generator) tupleType(feed dsl.Feed) *jen.Statement {
	switch {
	case feed.Failed:
		return g.topo("Failed").Types(g.structGoType(feed.Stream))
	case feed.Late:
		return g.topo("Late").Types(g.structGoType(feed.Stream))
	}
	return g.structGoType(feed.Stream)
}

func (g *generator) structType(s *dsl.Struct) jen.Code {
	summary := "is a value inside tuples."
	switch c := s.ResultOf; {
	case c != nil && c.Window != nil:
		summary = "is a result of the window " + c.Name + "."
	case c != nil:
		summary = "is a result of the join " + c.Name + "."
	case s.Stream:
		summary = "is a tuple of the stream " + s.Name + "."
	}
	return g.declareStruct(s, summary)
}

func (g *generator) declareStruct(s *dsl.Struct, summary string) jen.Code {
	var fields []jen.Code
	for _, f := range s.Fields {
		fields = append(fields, commentLines(f.Doc).Id(f.GoName).Add(g.goType(f.Type)).Tag(map[string]string{"json": f.Name}))
	}
	return doc(s.GoName, summary, s.Doc).Type().Id(s.GoName).Struct(fields...)
}

// binaryMethods returns the exported methods of a stream.
func (g *generator) binaryMethods(s *dsl.Struct) []jen.Code {
	t, b, d, v, err := g.local("t"), g.local("b"), g.local("d"), g.local("v"), g.local("err")
	return []jen.Code{
		comment("AppendBinary appends the encoding of %s to %s.", t, b).Add(g.appendMethod(s, "AppendBinary")),

		comment("MarshalBinary returns the encoding of %s.", t).
			Add(g.method(s, "MarshalBinary")).Add(bytesAndError()).Block(
			jen.Return(t.dot("AppendBinary").code().Call(jen.Nil())),
		),

		comment("UnmarshalBinary sets %s to the tuple that %s encodes, or fails and leaves it as it was.", t, b).
			Add(g.pointerMethod(s, "UnmarshalBinary", b.code().Add(byteSlice()))).Error().Block(
			jen.Var().Add(d.code(), g.impl("Decoder")),
			d.dot("Reset").code().Call(b.code()),
			jen.Var().Add(v.code()).Id(s.GoName),
			g.callHelper(s, verbDecode, v, d.address()),
			jen.If(err.code().Op(":=").Add(d.dot("Finish").code()).Call(), err.notNil()).Block(
				jen.Return(g.qual("fmt", "Errorf").Call(jen.Lit("decoding "+s.Name+": %w"), err.code())),
			),
			t.deref().set(v.code()),
			jen.Return(jen.Nil()),
		),
	}
}

// streamMethod describes a stream to the runtime.
func (g *generator) streamMethod(s *dsl.Struct, name string) jen.Code {
	elements := []jen.Code{
		keyed("Name", jen.Lit(s.Name)),
		keyed("Append", g.helperFunc(s, verbAppend)),
		keyed("Decode", g.helperFunc(s, verbDecode)),
	}
	if g.structShape(s).holdsMemory {
		elements = append(elements, keyed("Size", g.helperFunc(s, verbSize)))
	}
	if g.structShape(s).shares {
		elements = append(elements, keyed("Copy", g.helperFunc(s, verbCopy)))
	}
	switch {
	case s.ResultOf != nil:
		elements = append(elements, keyed("TimeOf", g.helperFunc(s, verbInstant)))
	case s.IsTimed():
		elements = append(elements, keyed("Time", g.eventTime(s)))
	}
	stream := g.impl("Stream").Types(g.structGoType(s))
	start := jen.Func()
	if s.Go == nil {
		start.Params(jen.Id(s.GoName))
	}
	return start.Id(name).Params().Add(stream).Block(
		jen.Return(jen.Add(stream, literal(elements...))),
	)
}
