package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// storedTypes lists the declared types whose encoding leaves the process, in a
// checkpoint or on its way to another worker. Each comes after those that it holds.
func (g *generator) storedTypes() []*dsl.Type {
	var roots []*dsl.Type
	for _, c := range g.topology.Components {
		if c.Key != nil {
			for _, f := range c.Key.Fields {
				roots = append(roots, f.Type)
			}
		}
		for _, s := range c.States {
			roots = append(roots, s.Type)
		}
		for _, in := range c.Inputs {
			roots = append(roots, structOf(in.Stream))
		}
		if c.Window != nil {
			roots = append(roots, structOf(g.operator(c).stored))
		}
	}
	return slices.DeleteFunc(typesIn(roots), func(t *dsl.Type) bool { return !hasName(t) })
}

func hasName(t *dsl.Type) bool { return t.Struct != nil || t.Enum != nil || t.Custom != nil }

// typesIn lists the roots and all that they hold, each after what it holds. One that has a name comes once.
func typesIn(roots []*dsl.Type) []*dsl.Type {
	var list []*dsl.Type
	seen, seenNames := map[*dsl.Type]bool{nil: true}, map[string]bool{}
	var visit func(*dsl.Type)
	visit = func(t *dsl.Type) {
		if seen[t] || hasName(t) && seenNames[t.String()] {
			return
		}
		if seen[t] = true; hasName(t) {
			seenNames[t.String()] = true
		}
		visit(t.Key)
		visit(t.Elem)
		if t.Struct != nil {
			for _, f := range t.Struct.Fields {
				visit(f.Type)
			}
		}
		list = append(list, t)
	}
	for _, t := range roots {
		visit(t)
	}
	return list
}

// storedType describes a declared type, for the schema of a checkpoint and for
// workers to compare.
func (g *generator) storedType(t *dsl.Type) jen.Code {
	args := []jen.Code{jen.Lit(t.String())}
	switch t.Kind {
	case dsl.KindEnum:
		for _, m := range t.Enum.Members {
			args = append(args, jen.Lit(m.Name))
		}
		return g.impl("EnumType").Call(args...)
	case dsl.KindStruct:
		for _, f := range t.Struct.Fields {
			args = append(args, jen.Line().Add(g.impl("Field"), g.storedField(f)))
		}
		if t.Struct.Go != nil {
			return g.newImpl("GoStructType").Call(append(args, jen.Line())...)
		}
		return g.impl("StructType").Call(append(args, jen.Line())...)
	default:
		return g.impl("CustomType").Call(append(args, jen.Lit(spellCustom(t.Custom)))...)
	}
}

func (g *generator) storedField(f *dsl.Field) jen.Code {
	return jen.Values(append(g.filedAs(f.Named), keyed("Type", storedName(f.Type)))...)
}

// filedAs returns the elements of a literal that say what checkpoints call something.
func (g *generator) filedAs(n dsl.Named) []jen.Code {
	elements := []jen.Code{keyed("Name", jen.Lit(n.Name))}
	if n.Was != "" {
		elements, g.usesUpgrades = append(elements, keyed("Was", jen.Lit(n.Was))), true
	}
	return elements
}

func storedName(t *dsl.Type) jen.Code { return jen.Lit(t.Spell(".")) }

// spellCustom names the Go code that a custom type's stored bytes depend on.
func spellCustom(c *dsl.Custom) string {
	switch {
	case c.Serializer != nil:
		return qualifiedName(c.Type) + " with " + qualifiedName(*c.Serializer)
	case c.Protobuf:
		return qualifiedName(c.Type) + " as protobuf"
	}
	return qualifiedName(c.Type)
}

// qualifiedName names a Go type by its import path, as in *math/big.Int.
func qualifiedName(t dsl.GoType) string {
	name := t.Name
	if t.ImportPath != "" {
		name = t.ImportPath + "." + name
	}
	if t.Pointer {
		return "*" + name
	}
	return name
}
