package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// libraryStruct describes a struct of package topoimpl. It cannot be given
// helpers, so its fields are encoded, decoded and measured where it is used.
func (g *generator) libraryStruct(name string, goType func() *jen.Statement, fields ...*dsl.Field) *dsl.Type {
	for s := range g.library {
		if s.Name == name {
			return structOf(s)
		}
	}
	s := &dsl.Struct{Named: dsl.Named{Name: name}, Fields: fields}
	g.library[s] = goType
	return structOf(s)
}

// sumType is topoimpl.Sum.
func (g *generator) sumType() *dsl.Type {
	return g.libraryStruct("sum()", func() *jen.Statement { return g.impl("Sum") }, newField("low", "Low", wordType), newField("high", "High", int64Type))
}

// floatSumType is topoimpl.FloatSum.
func (g *generator) floatSumType() *dsl.Type {
	return g.libraryStruct("float_sum()", func() *jen.Statement { return g.impl("FloatSum") }, newField("usual", "Usual", doubleType), newField("huge", "Huge", doubleType))
}

// placedType is the topoimpl.Placed of a stream.
func (g *generator) placedType(s *dsl.Struct) *dsl.Type {
	return g.libraryStruct("placed("+s.Name+")", func() *jen.Statement { return g.impl("Placed").Types(g.structGoType(s)) },
		newField("at", "At", int64Type), newField("number", "Number", wordType), newField("origin", "Origin", stringType), newField("tuple", "Tuple", structOf(s)))
}

// inline returns the statements of visit for each field of the library struct at v.
func (f *body) inline(s *dsl.Struct, v place, visit func(*dsl.Type, place) stmts) stmts {
	var list stmts
	for _, field := range f.fieldsOf(s, v) {
		list = append(list, visit(field.typ, field.at)...)
	}
	return list
}

// encoder declares the method that appends an accumulator in the tuple format, and returns it as a function.
func (a *accumulator) encoder() jen.Code {
	f := a.newBody()
	var list stmts
	for _, s := range a.slots {
		switch v := a.local("a").dot(s.GoName); {
		case s.set != nil:
			list = append(list, f.encodeCount(v), f.encodeSet(*s.set, v))
		case s.counter != "":
			isUsed := s.counter.code().Op(">").Lit(0)
			list = append(list, f.pushByte(f.impl("BoolByte").Call(isUsed)), jen.If(isUsed).Block(f.encode(s.held(), v)...))
		default:
			list = append(list, f.encode(s.Type, v)...)
		}
	}
	a.declare(jen.Func().Params(a.id("a").Id(a.name)).Id("encode").Params(a.id("b").Add(byteSlice())).Add(f.appender(list, true)))
	return jen.Id(a.name).Dot("encode")
}

// encodeSet leaves the values in no order, since sorting would slow down each checkpoint.
func (f *body) encodeSet(id identity, set place) jen.Code {
	if f.isEmpty(id.held) {
		return jen.For(jen.Range().Add(set.code())).Block(f.pushByte(jen.Lit(0)))
	}
	defer f.enter()()
	v := f.variable("v")
	if id.packer != "" {
		return forEach(v.code(), set.code(), stmts{f.tryAssign(id.packer.dot("Append").code().Call(v.code(), f.id("b")))})[0]
	}
	return forEach(v.code(), set.code(), f.encode(id.held, v))[0]
}

func (a *accumulator) decoder() jen.Code {
	f := a.newBody()
	var list stmts
	for _, s := range a.slots {
		switch v := a.local("a").dot(s.GoName); {
		case s.set != nil:
			list = append(list, v.set(f.readSet(s)))
		case s.counter != "":
			list = append(list, jen.If(f.read("Present", jen.Lit(f.shape(s.held()).minSize))).Block(f.decode(s.held(), v)...))
		default:
			list = append(list, f.decode(s.Type, v)...)
		}
	}
	return a.declareMethod("decode", list, a.param("d", len(list) > 0).Op("*").Add(a.impl("Decoder")))
}

func (f *body) readSet(s slot) jen.Code {
	defer f.enter()()
	v := f.variable("v")
	var list stmts
	switch id := s.set; {
	case id.packer != "":
		list = stmts{id.packer.dot("Decode").code().Call(v.address(), f.id("d"))}
	case f.isEmpty(id.held):
		list = stmts{f.read("Padding")}
	default:
		list = f.decode(id.held, v)
	}
	closure := jen.Func().Params().Params(v.code().Add(f.goType(s.set.comparable()))).Block(append(list, jen.Return(v.code()))...)
	return f.impl("ReadSet").Call(f.id("d"), jen.Lit(f.elementSize(s.Type)), closure)
}

func (a *accumulator) measurer() jen.Code {
	var values []value
	for _, s := range a.slots {
		t := s.held()
		if s.set != nil {
			t = &dsl.Type{Kind: dsl.KindMap, Key: s.set.comparable(), Elem: &dsl.Type{Kind: dsl.KindInt32}}
		}
		values = append(values, value{t, a.local("a").dot(s.GoName)})
	}
	a.declare(jen.Func().Params(a.id("a").Id(a.name)).Id("size").Params().Int().Block(a.totalSize(values)...))
	return jen.Id(a.name).Dot("size")
}
