package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// appendMethod encodes a struct. For a stream it is AppendBinary.
func (g *generator) appendMethod(s *dsl.Struct, name string) jen.Code {
	f := g.newBody()
	fields := g.fieldsOf(s, g.local("t"))
	var list stmts
	if s.Stream {
		list = f.reserve(s, fields)
	}
	assign := ":="
	for _, run := range runs(fields) {
		if len(run) == 1 {
			list = append(list, f.encode(run[0].typ, run[0].at)...)
			continue
		}
		list = append(list, f.encodeRun(run, assign)...)
		assign = "="
	}
	return g.method(s, name, g.id("b").Add(byteSlice())).Add(f.appender(list, s.Stream || g.structShape(s).fallible))
}

// reserve grows b once, by as much as is known without a loop.
func (f *body) reserve(s *dsl.Struct, fields []value) stmts {
	terms := []jen.Code{jen.Lit(f.structShape(s).fullSize)}
	for _, v := range fields {
		if v.typ.Array {
			continue
		}
		switch v.typ.Kind {
		case dsl.KindString, dsl.KindBytes:
			terms = append(terms, v.at.length())
		case dsl.KindList, dsl.KindMap:
			term := v.at.length()
			if size := f.elementSize(v.typ); size > 1 {
				term = jen.Lit(size).Op("*").Add(term)
			}
			terms = append(terms, term)
		}
	}
	if len(terms) == 1 && len(runs(fields)) <= 1 {
		return nil
	}
	return stmts{f.push(f.impl("Grow"), sum(terms))}
}

// elementSize returns the least that an element of a list or map takes. That
// is never nothing, so that the input bounds a count.
func (g *generator) elementSize(t *dsl.Type) int {
	size := g.shape(t.Elem).minSize
	if t.Kind == dsl.KindMap {
		size = addSizes(size, g.shape(t.Key).minSize)
	}
	return max(size, 1)
}

func (f *body) encodeRun(run []value, assign string) stmts {
	p := f.local("p")
	var puts stmts
	offset := 0
	for _, v := range run {
		if bits := f.toBits(v.typ, v.at); width(v.typ) == 1 {
			puts = append(puts, p.code().Index(jen.Lit(offset)).Op("=").Add(bits))
		} else {
			puts = append(puts, f.littleEndian("Put", v.typ).Call(window(p, offset), bits))
		}
		offset += width(v.typ)
	}
	extend := jen.List(f.buffer.code(), p.code()).Op(assign).Add(f.impl("Extend")).Call(f.buffer.code(), jen.Lit(offset))
	return append(stmts{extend}, puts...)
}

// encode appends the value at v to b.
func (f *body) encode(t *dsl.Type, v place) stmts {
	switch t.Kind {
	case dsl.KindString:
		return stmts{f.push(f.impl("AppendString"), f.plain(t, v))}
	case dsl.KindBytes:
		return stmts{f.push(f.impl("AppendBytes"), f.plain(t, v))}
	case dsl.KindTime:
		return stmts{f.push(f.impl("AppendTime"), v.code())}
	case dsl.KindList:
		if t.Array {
			return append(stmts{f.push(f.impl("AppendCount"), v.length(), jen.False())}, f.encodeElements(t, v)...)
		}
		return append(stmts{f.encodeCount(v)}, f.encodeElements(t, v)...)
	case dsl.KindMap:
		if sortsByBytes(t) {
			return append(stmts{f.encodeCount(v)}, f.encodeAndSortEntries(t, v)...)
		}
		return stmts{f.encodeCount(v), f.encodeEntries(t, v)}
	case dsl.KindOptional:
		return f.optional(v, f.encode(t.Elem, pointee(t, v)))
	case dsl.KindStruct:
		return f.encodeStruct(t, v)
	case dsl.KindCustom:
		if marshalsInPlace(t.Custom) {
			raw, steps := f.marshal(t.Custom, v)
			counted := f.impl("AppendCount").Call(f.buffer.code(), raw.length(), jen.False())
			return append(steps, f.buffer.set(jen.Append(counted, raw.code().Op("..."))))
		}
		present := f.tryPush(f.impl("AppendCustom"), jen.Lit(t.Custom.Name), f.serializer(t.Custom, v))
		return orIfNil(t.Custom, v, present, f.pushByte(jen.Lit(0)))
	}
	if width(t) == 1 {
		return stmts{f.pushByte(f.toBits(t, v))}
	}
	return stmts{f.push(f.littleEndian("Append", t), f.toBits(t, v))}
}

func (f *body) pushByte(b jen.Code) jen.Code { return f.push(jen.Id("append"), b) }

// optional appends whether v is set, and if so runs present.
func (f *body) optional(v place, present stmts) stmts {
	return append(stmts{f.pushByte(f.impl("BoolByte").Call(v.notNil()))}, when(v.notNil(), present)...)
}

func (f *body) encodeCount(v place) jen.Code {
	return f.push(f.impl("AppendCount"), v.length(), v.isNil())
}

func (f *body) encodeElements(t *dsl.Type, v place) stmts {
	if f.isEmpty(t.Elem) {
		return stmts{jen.For(jen.Range().Add(v.code())).Block(f.pushByte(jen.Lit(0)))}
	}
	return f.eachElement(v, func(elem place) stmts { return f.encode(t.Elem, elem) })
}

// eachElement returns a loop over the list at v.
func (f *body) eachElement(v place, visit func(elem place) stmts) stmts {
	defer f.enter()()
	i := f.variable("i")
	return forEach(i.code(), v.code(), visit(v.index(i)))
}

func (f *body) encodeEntries(t *dsl.Type, m place) jen.Code {
	defer f.enter()()
	k, v := f.variable("k"), f.variable("v")
	list := f.encode(t.Key, k)
	if !f.isEmpty(t.Elem) {
		list = append(list, v.code().Op(":=").Add(m.index(k).code()))
		list = append(list, f.encode(t.Elem, v)...)
	}
	sorted := "SortedKeys"
	if t.Key.Kind == dsl.KindBool {
		sorted = "SortedBoolKeys"
	}
	return forEach(jen.List(jen.Id("_"), k.code()), f.impl(sorted).Call(m.code()), list)[0]
}

// encodeAndSortEntries looks no key up, since a NaN would not be found.
func (f *body) encodeAndSortEntries(t *dsl.Type, m place) stmts {
	defer f.enter()()
	k, v, sorter := f.variable("k"), f.variable("v"), f.fresh("sorter")
	list := append(f.encode(t.Key, k), sorter.dot("EndKey").code().Call(f.buffer.code()))
	list = append(list, f.encode(t.Elem, v)...)
	if f.isEmpty(t.Key) && f.isEmpty(t.Elem) {
		list = append(list, f.pushByte(jen.Lit(0)))
	}
	list = append(list, sorter.dot("EndValue").code().Call(f.buffer.code()))
	return stmts{
		sorter.code().Op(":=").Add(f.newImpl("SortEntries")).Call(f.buffer.code(), m.length()),
		jen.For(rangeOver(m, k, v, !f.isEmpty(t.Key), !f.isEmpty(t.Elem))).Block(list...),
		f.tryPush(sorter.dot("Sort").code()),
	}
}

func (f *body) encodeStruct(t *dsl.Type, v place) stmts {
	switch {
	case f.isEmpty(t):
		return nil
	case f.isInline(t.Struct):
		return f.inline(t.Struct, v, f.encode)
	default:
		return f.pushStruct(t.Struct, verbAppend, v, t.Struct.Stream || f.shape(t).fallible)
	}
}

// pushStruct calls a helper of the struct at v that appends to b.
func (f *body) pushStruct(s *dsl.Struct, does verb, v place, fallible bool) stmts {
	call := f.callHelper(s, does, v, f.buffer.code())
	if fallible {
		return stmts{f.tryAssign(call)}
	}
	return stmts{f.buffer.set(call)}
}
