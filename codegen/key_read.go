package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) keyReaderParam() jen.Code { return g.id("r").Op("*").Add(g.impl("KeyReader")) }

func (g *generator) readKeyMethod(s *dsl.Struct, name string, last bool) jen.Code {
	return g.pointerMethod(s, name, g.keyReaderParam()).Block(g.newBody().readKeyFields(s, g.local("t"), last)...)
}

func (f *body) readKeyFields(s *dsl.Struct, v place, last bool) stmts {
	fields := f.fieldsOf(s, v)
	var list stmts
	for i, field := range fields {
		list = append(list, f.readKey(field.typ, field.at, last && i == len(fields)-1)...)
	}
	return list
}

// readKey undoes key: it reads from r into v, which is zero.
func (f *body) readKey(t *dsl.Type, v place, last bool) stmts {
	r := f.local("r")
	read := func(method string) jen.Code { return r.dot(method).code().Call() }
	text := read("Text")
	if last {
		text = read("Tail")
	}
	switch t.Kind {
	case dsl.KindString:
		return stmts{f.setBasic(t, v, f.typed(t, text))}
	case dsl.KindBytes:
		if t.Array {
			return stmts{jen.Copy(f.plain(t, v), text)}
		}
		return stmts{f.setBytes(t, v, f.impl("KeyBytes").Call(text))}
	case dsl.KindTime:
		return stmts{v.set(read("Time"))}
	case dsl.KindList:
		elements := f.eachElement(v, func(elem place) stmts { return f.readKey(t.Elem, elem, false) })
		switch {
		case t.Array:
			return append(stmts{read("SkipLength")}, elements...)
		case !f.canSpell(t.Elem.Go):
			return append(stmts{v.set(f.impl("KeyListLike").Call(r.code(), v.code()))}, elements...)
		}
		return append(stmts{v.set(f.impl("KeyList").Types(f.goType(t.Elem)).Call(r.code()))}, elements...)
	case dsl.KindOptional:
		return when(read("Present"), append(stmts{f.allocate(t, v)}, f.readKey(t.Elem, pointee(t, v), false)...))
	case dsl.KindStruct:
		if f.isEmpty(t) {
			return nil
		}
		if f.isInline(t.Struct) {
			return f.readKeyFields(t.Struct, v, last)
		}
		does := verbReadKey
		if last && f.shape(t).openEnded {
			does = verbReadKeyTail
		}
		return stmts{f.callHelper(t.Struct, does, v, r.code())}
	case dsl.KindCustom:
		reader := "KeyCustom"
		if t.Custom.Type.Pointer {
			reader = "KeyPointer"
		}
		return stmts{v.set(f.impl(reader).Call(r.code(), jen.Lit(t.Custom.Name), text, f.deserializer(t, v)))}
	default:
		return stmts{f.setBasic(t, v, f.fromWord(t, read("Word")))}
	}
}

// fromWord undoes keyWords for a scalar.
func (g *generator) fromWord(t *dsl.Type, word jen.Code) jen.Code {
	switch t.Kind {
	case dsl.KindUint64:
		return g.typed(t, word)
	case dsl.KindBool:
		return g.typed(t, jen.Add(word).Op("!=").Lit(0))
	case dsl.KindFloat32:
		return g.goType(t).Call(g.fromWord(doubleType, word))
	case dsl.KindFloat64:
		return g.typed(t, g.qual("math", "Float64frombits").Call(word))
	default:
		return g.goType(t).Call(word)
	}
}
