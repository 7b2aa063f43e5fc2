package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// hasKeyStruct reports whether the key of c's state and timers is a type of its own.
func hasKeyStruct(c *dsl.Component) bool { return c.Key != nil && len(c.Key.Fields) > 1 }

func keyType(c *dsl.Component) *dsl.Type {
	if hasKeyStruct(c) {
		return &dsl.Type{Kind: dsl.KindStruct, Struct: c.Key}
	}
	return c.Key.Fields[0].Type
}

// broadcastStates returns the broadcast states of c.
func broadcastStates(c *dsl.Component) []*dsl.State {
	return slices.DeleteFunc(slices.Clone(c.States), func(s *dsl.State) bool { return !s.Broadcast })
}

// stateType returns the name of a state's type in package topo, and its type arguments.
func (g *generator) stateType(c *dsl.Component, s *dsl.State) (kind string, params []jen.Code) {
	if s.Keyed {
		return "Keyed", []jen.Code{g.goType(keyType(c)), g.goType(s.Type)}
	}
	return "Value", []jen.Code{g.goType(s.Type)}
}

// stateField returns the State field of c's task type.
func (g *generator) stateField(c *dsl.Component) jen.Code {
	var fields []jen.Code
	for _, s := range c.States {
		kind, params := g.stateType(c, s)
		lines := s.Doc
		if s.Broadcast {
			lines = append(slices.Clip(lines), dsl.BroadcastRule)
		}
		fields = append(fields, commentLines(lines).Id(s.GoName).Op("*").Add(g.topo(kind)).Types(params...))
	}
	return comment("State is what checkpoints keep of the task.").Id("State").Struct(fields...)
}

// states describes the states of c to the runtime.
func (g *generator) states(c *dsl.Component) jen.Code {
	var list []jen.Code
	for _, s := range c.States {
		kind, params := g.stateType(c, s)
		elements := append(g.filedAs(s.Named), keyed("Type", storedName(s.Type)), keyed("Codec", g.codec(s.Type, !s.Keyed)))
		if s.Broadcast {
			elements, g.usesUpgrades = append(elements, keyed("Broadcast", jen.True())), true
		}
		if s.Keyed {
			elements = append(elements, keyed("Key", g.stateKey(c)))
			if !g.shape(keyType(c)).oddEquality {
				elements = append(elements, keyed("Index", g.impl("NativeIndex").Types(params...)))
			}
		}
		if s.TTL > 0 {
			elements = append(elements, keyed("TTL", g.duration(s.TTL)))
		}
		if s.ByClock {
			elements = append(elements, keyed("ByClock", jen.True()))
		}
		list = append(list, g.impl(kind+"State").Types(params...).Add(literal(elements...)))
	}
	return jen.Index().Add(g.impl("State"), literal(list...))
}

// codec returns the topoimpl.Codec of t.
func (g *generator) codec(t *dsl.Type, withCopy bool) jen.Code {
	v, used := g.local("value"), !g.isEmpty(t)
	elements := []jen.Code{
		keyed("Append", g.appendFunc(t)),
		keyed("Decode", jen.Func().Params(g.param("value", used).Op("*").Add(g.goType(t)), g.param("d", used).Op("*").Add(g.impl("Decoder"))).
			Block(g.newBody().decode(t, v.deref())...)),
	}
	if withCopy && g.shape(t).shares {
		elements = append(elements, keyed("Copy", g.copyFunc(t)))
	}
	return g.impl("Codec").Types(g.goType(t)).Add(literal(elements...))
}

// appendFunc returns a function that encodes a t.
func (g *generator) appendFunc(t *dsl.Type) jen.Code {
	f := g.newBody()
	return jen.Func().Params(g.param("value", !g.isEmpty(t)).Add(g.goType(t)), g.id("b").Add(byteSlice())).
		Add(f.appender(f.encode(t, g.local("value")), true))
}

// copyFunc returns a function that makes a deep copy of a t.
func (g *generator) copyFunc(t *dsl.Type) jen.Code {
	f, v := g.newBody(), g.local("value")
	list := append(f.copy(t, v), jen.Return(v.code()))
	copier := g.param("c", f.usesCopier).Op("*").Add(g.impl("Copier"))
	return jen.Func().Params(v.code().Add(g.goType(t)), copier).Add(g.goType(t)).Block(list...)
}

// stateKey returns the topoimpl.StateKey of c.
func (g *generator) stateKey(c *dsl.Component) jen.Code {
	return g.stateKeyLiteral(c.Key, keyType(c), g.codec(keyType(c), false))
}

// stateKeyLiteral returns the topoimpl.StateKey of a t, whose codec writes the fields of stored.
func (g *generator) stateKeyLiteral(stored *dsl.Struct, t *dsl.Type, codec jen.Code) jen.Code {
	var fields []jen.Code
	for _, field := range stored.Fields {
		fields = append(fields, g.storedField(field))
	}
	return g.impl("StateKey").Types(g.goType(t)).Add(literal(
		keyed("Fields", jen.Index().Add(g.impl("Field"), listLiteral(fields))),
		keyed("Codec", codec),
		keyed("AppendKey", g.appendKeyFunc(t)),
	))
}

// appendKeyFunc returns a function that appends the key encoding of a t.
func (g *generator) appendKeyFunc(t *dsl.Type) jen.Code {
	f := g.newBody()
	return jen.Func().Params(g.id("b").Add(byteSlice()), g.param("key", !g.isEmpty(t)).Add(g.goType(t))).
		Add(f.appender(f.key(t, g.local("key"), true), true))
}

// keyBinding returns what finds the key of c's state in a tuple of a fields input.
func (g *generator) keyBinding(c *dsl.Component, in *dsl.Input) jen.Code {
	var parts []jen.Code
	for i, v := range g.keyValues(in) {
		field := c.Key.Fields[i]
		if parts = append(parts, g.convert(v, field.Type)); hasKeyStruct(c) {
			parts[i] = keyed(field.GoName, parts[i])
		}
	}
	t, key := keyType(c), parts[0]
	if hasKeyStruct(c) {
		key = g.goType(t).Values(parts...)
	}
	var clone jen.Code = jen.Nil()
	if g.shape(t).shares {
		clone = g.copyFunc(t)
	}
	return g.impl("KeyOf").Call(jen.Func().Params(g.id("t").Add(g.tupleType(in.Feed))).Add(g.goType(t)).Block(jen.Return(key)), clone)
}
