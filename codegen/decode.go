package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) decodeMethod(s *dsl.Struct, name string) jen.Code {
	f := g.newBody()
	var list stmts
	if s.Partial && !g.isEmpty(structOf(s)) {
		list = stmts{g.local("t").deref().set(g.structGoType(s).Values())}
	}
	for _, run := range runs(g.fieldsOf(s, g.local("t"))) {
		if len(run) == 1 {
			list = append(list, f.decode(run[0].typ, run[0].at)...)
		} else {
			list = append(list, f.decodeRun(run))
		}
	}
	return g.pointerMethod(s, name, g.param("d", len(list) > 0).Op("*").Add(g.impl("Decoder"))).Block(list...)
}

// param names a parameter, unless it is unused.
func (g *generator) param(name string, used bool) *jen.Statement {
	if !used {
		return jen.Id("_")
	}
	return g.id(name)
}

func (f *body) decodeRun(run []value) jen.Code {
	p := f.local("p")
	var gets stmts
	offset := 0
	for _, v := range run {
		bits := p.code().Index(jen.Lit(offset))
		if width(v.typ) > 1 {
			bits = f.littleEndian("", v.typ).Call(window(p, offset))
		}
		gets = append(gets, f.setBasic(v.typ, v.at, f.fromBits(v.typ, bits)))
		offset += width(v.typ)
	}
	next := p.code().Op(":=").Add(f.read("Next", jen.Lit(offset)))
	return jen.If(next, p.length().Op("==").Lit(offset)).Block(gets...)
}

// read calls a method of the decoder.
func (f *body) read(method string, args ...jen.Code) jen.Code {
	return f.id("d").Dot(method).Call(args...)
}

// decode reads from d into v, and reuses none of the memory that v held.
func (f *body) decode(t *dsl.Type, v place) stmts {
	switch t.Kind {
	case dsl.KindString:
		return stmts{f.setBasic(t, v, f.typed(t, f.read("Text")))}
	case dsl.KindBytes:
		if t.Array {
			return stmts{f.impl("ReadByteArray").Call(f.id("d"), f.plain(t, v))}
		}
		return stmts{f.setBytes(t, v, f.read("Bytes"))}
	case dsl.KindTime:
		return stmts{v.set(f.read("Time"))}
	case dsl.KindList:
		return f.decodeList(t, v)
	case dsl.KindMap:
		if sortsByBytes(t) || !f.canSpell(t.Key.Go) || !f.canSpell(t.Elem.Go) {
			return f.decodeEntries(t, v)
		}
		return stmts{v.set(f.readMap(t))}
	case dsl.KindOptional:
		present := append(stmts{f.allocate(t, v)}, f.decode(t.Elem, pointee(t, v))...)
		return stmts{jen.If(f.read("Present", jen.Lit(f.shape(t.Elem).minSize))).Block(present...).Else().Block(v.set(jen.Nil()))}
	case dsl.KindStruct:
		if f.isEmpty(t) {
			return nil
		}
		if f.isInline(t.Struct) {
			return f.inline(t.Struct, v, f.decode)
		}
		return stmts{f.callHelper(t.Struct, verbDecode, v, f.id("d"))}
	case dsl.KindCustom:
		return stmts{v.set(f.impl("ReadCustom").Call(f.id("d"), jen.Lit(t.Custom.Name), f.deserializer(t, v)))}
	default:
		return stmts{f.setBasic(t, v, f.fromBits(t, f.read("Uint"+bitSize(t))))}
	}
}

func (f *body) decodeList(t *dsl.Type, v place) stmts {
	switch size := jen.Lit(f.elementSize(t)); {
	case t.Array:
		return stmts{jen.If(f.impl("ReadArray").Call(f.id("d"), sliceOf(t, v))).Block(f.decodeElements(t, v)...)}
	case !f.canSpell(t.Elem.Go):
		defer f.enter()()
		elements := f.impl("ReadElements").Call(f.id("d"), size, v.address())
		if f.isEmpty(t.Elem) {
			return stmts{jen.For(jen.Range().Add(elements)).Block(f.read("Padding"))}
		}
		return forEach(f.variable("v").code(), elements, f.decode(t.Elem, f.variable("v").deref()))
	case f.shape(t.Elem).outgrows:
		return stmts{v.set(f.readList(t))}
	default:
		return append(stmts{v.set(f.impl("MakeList").Types(f.goType(t.Elem)).Call(f.id("d"), size))}, f.decodeElements(t, v)...)
	}
}

func (f *body) decodeElements(t *dsl.Type, v place) stmts {
	if f.isEmpty(t.Elem) {
		return stmts{jen.For(jen.Range().Add(v.code())).Block(f.read("Padding"))}
	}
	return f.eachElement(v, func(elem place) stmts { return f.decode(t.Elem, elem) })
}

// decodeEntries reads a map without naming its types.
func (f *body) decodeEntries(t *dsl.Type, m place) stmts {
	defer f.enter()()
	e, reader := f.variable("e"), "ReadOrderedEntries"
	list := f.decode(t.Key, e.dot("Key"))
	if sortsByBytes(t) || t.Key.Kind == dsl.KindBool {
		reader, list = "ReadEntries", append(list, e.dot("EndKey").code().Call(f.id("d")))
	}
	list = append(list, f.decode(t.Elem, e.dot("Value"))...)
	if f.isEmpty(t.Key) && f.isEmpty(t.Elem) {
		list = append(list, f.read("Padding"))
	}
	return forEach(e.code(), f.newImpl(reader).Call(f.id("d"), jen.Lit(f.elementSize(t)), m.address()), list)
}

// readList reads a list that is not safe to allocate from its count alone.
func (f *body) readList(t *dsl.Type) jen.Code {
	defer f.enter()()
	return f.readElements("ReadList", t, value{t.Elem, f.variable("v")})
}

func (f *body) readMap(t *dsl.Type) jen.Code {
	defer f.enter()()
	reader := "ReadMap"
	if t.Key.Kind == dsl.KindBool {
		reader = "ReadBoolMap"
	}
	return f.readElements(reader, t, value{t.Key, f.variable("k")}, value{t.Elem, f.variable("v")})
}

// readElements calls reader with a closure that reads the parts of one element of t.
func (f *body) readElements(reader string, t *dsl.Type, parts ...value) jen.Code {
	var declared, returned, list []jen.Code
	for _, part := range parts {
		declared = append(declared, part.at.code().Add(f.goType(part.typ)))
		returned = append(returned, part.at.code())
		list = append(list, f.decode(part.typ, part.at)...)
	}
	closure := jen.Func().Params().Params(declared...).Block(append(list, jen.Return(returned...))...)
	return f.impl(reader).Call(f.id("d"), jen.Lit(f.elementSize(t)), closure)
}
