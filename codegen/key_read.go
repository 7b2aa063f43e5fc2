package codegen

import (
	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

func (g *generator) keyReaderParam() jen.Code { return g.id("r").Op("*").Add(g.impl("KeyReader")) }

func (g *generator) readKeyMethod(s *dsl.Struct, name string, last bool) jen.Code {
	f, fields := g.newBody(), g.fieldsOf(s, g.local("t"))
	var list stmts
	for i, v := range fields {
		list = append(list, f.readKey(v.typ, v.at, last && i == len(fields)-1)...)
	}
	return g.pointerMethod(s, name, g.keyReaderParam()).Block(list...)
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
		return stmts{v.set(text)}
	case dsl.KindBytes:
		return stmts{v.set(f.impl("KeyBytes").Call(text))}
	case dsl.KindTime:
		return stmts{v.set(read("Time"))}
	case dsl.KindList:
		elements := f.eachElement(v, func(elem place) stmts { return f.readKey(t.Elem, elem, false) })
		return append(stmts{v.set(f.impl("KeyList").Types(f.goType(t.Elem)).Call(r.code()))}, elements...)
	case dsl.KindOptional:
		return when(read("Present"), append(stmts{v.set(jen.New(f.goType(t.Elem)))}, f.readKey(t.Elem, v.deref(), false)...))
	case dsl.KindStruct:
		if f.isEmpty(t) {
			return nil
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
		return stmts{v.set(f.impl(reader).Call(r.code(), jen.Lit(t.Custom.Name), text, f.deserializer(t.Custom)))}
	default:
		return stmts{v.set(f.fromWord(t, read("Word")))}
	}
}

// fromWord undoes keyWords for a scalar.
func (g *generator) fromWord(t *dsl.Type, word jen.Code) jen.Code {
	switch t.Kind {
	case dsl.KindUint64:
		return word
	case dsl.KindBool:
		return jen.Add(word).Op("!=").Lit(0)
	case dsl.KindFloat32:
		return jen.Float32().Call(g.fromWord(doubleType, word))
	case dsl.KindFloat64:
		return g.qual("math", "Float64frombits").Call(word)
	default:
		return g.goType(t).Call(word)
	}
}
