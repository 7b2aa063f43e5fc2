package codegen

import (
	"go/types"
	"slices"

	"github.com/dave/jennifer/jen"
)

// privateDefinition checks a type whose definition has names that are private to another package,
// and so cannot be repeated here. What a struct's layout does not show is left to the start.
func (c *changeGuard) privateDefinition(t types.Type) jen.Code {
	v := c.local("runGoGenerate")
	list := append(stmts{v.code().Op(":=").Add(c.current(types.NewPointer(t)))}, c.parts(t, v.deref())...)
	if s, ok := t.Underlying().(*types.Struct); ok {
		list = append(list, c.countFields(t, s, v)...)
	}
	c.atStart = append(c.atStart, c.newImpl("GoParts").Types(c.spell(t)).Call(c.reflectedParts(t)))
	return jen.Block(list...)
}

// variable checks that v is of type t.
func (c *changeGuard) variable(t types.Type, v place) stmts {
	switch _, isBasic := t.Underlying().(*types.Basic); {
	case c.canSpell(t):
		return stmts{c.assignable(types.NewPointer(t), v.address())}
	case c.isLeaf(t):
		return stmts{jen.Id("_").Op("=").Add(v.address())}
	case isBasic:
		return stmts{c.converts(t.Underlying(), v.address())}
	case c.canSpell(t.Underlying()):
		return stmts{c.assignable(t.Underlying(), v.code())}
	}
	return c.parts(t, v)
}

// parts checks v through those of its parts that this package can reach.
func (c *changeGuard) parts(t types.Type, v place) stmts {
	key, elem := c.local("runGoGenerateForKey"), c.local("runGoGenerateForElem")
	switch t := t.Underlying().(type) {
	case *types.Struct:
		if !isKnown(t) {
			return c.fieldTypes(t, v)
		}
		mirror := c.local("mirror")
		list := stmts{jen.Var().Add(mirror.code(), c.layout(t)), equal(c.measure("Sizeof", v), c.measure("Sizeof", mirror))}
		return slices.Concat(list, c.offsets(t, v, mirror), c.fieldTypes(t, v))
	case *types.Pointer:
		return c.variable(t.Elem(), v.deref())
	case *types.Slice: // which, unlike an array, can be nil
		return append(stmts{v.set(jen.Nil())}, forEach(jen.List(jen.Id("_"), elem.code()), v.code(), c.variable(t.Elem(), elem))...)
	case *types.Array:
		length := equal(jen.Uint().Call(v.length()), jen.Lit(int(t.Len())))
		return append(stmts{length}, forEach(jen.List(jen.Id("_"), elem.code()), v.code(), c.variable(t.Elem(), elem))...)
	case *types.Map:
		return forEach(jen.List(key.code(), elem.code()), v.code(), stmts{scoped(c.variable(t.Key(), key)), scoped(c.variable(t.Elem(), elem))})
	}
	return nil
}

// fieldTypes checks each field of s that travels. s is v, or is embedded in it under a private name.
func (c *changeGuard) fieldTypes(s *types.Struct, v place) stmts {
	var list stmts
	for f := range travelling(s) {
		if c.canName(f) {
			list = append(list, scoped(c.variable(f.Type(), v.dot(f.Name()))))
		} else if embedded, ok := f.Type().Underlying().(*types.Struct); ok {
			list = append(list, c.fieldTypes(embedded, v)...)
		}
	}
	return list
}

// offsets is like fieldTypes, for where the fields are. In the mirror, the outer offsets add up to that of s.
func (c *changeGuard) offsets(s *types.Struct, v, mirror place, outer ...jen.Code) stmts {
	var list stmts
	for f := range travelling(s) {
		offset := append(slices.Clip(outer), c.measure("Offsetof", mirror.dot(f.Name())))
		if c.canName(f) {
			list = append(list, equal(c.measure("Offsetof", v.dot(f.Name())), offset...))
		} else if embedded, ok := f.Type().Underlying().(*types.Struct); ok {
			list = append(list, c.offsets(embedded, v, mirror.dot(f.Name()), offset...)...)
		}
	}
	return list
}

// scoped keeps the mirrors of two structs apart.
func scoped(list stmts) jen.Code {
	if len(list) == 1 {
		return list[0]
	}
	return jen.Block(list...)
}

// layout returns a type with the size and alignment of t, on every machine.
func (c *changeGuard) layout(t types.Type) jen.Code {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() != types.UnsafePointer {
			return c.spell(u)
		}
	case *types.Slice:
		return byteSlice()
	case *types.Interface:
		return jen.Any()
	case *types.Array:
		return jen.Index(jen.Lit(int(u.Len()))).Add(c.layout(u.Elem()))
	case *types.Struct:
		if isNamed(t) && c.canSpell(t) { // such as a mutex, which another release of Go may change
			return c.spell(t)
		}
		var fields []jen.Code
		for f := range u.Fields() {
			fields = append(fields, jen.Id(f.Name()).Add(c.layout(f.Type())))
		}
		return jen.Struct(fields...)
	}
	return jen.Op("*").Byte()
}

func (c *changeGuard) measure(function string, v place) jen.Code {
	return c.qual("unsafe", function).Call(v.code())
}

// equal compiles only if an unsigned constant is the sum of some others. Otherwise it overflows.
func equal(constant jen.Code, terms ...jen.Code) jen.Code {
	return jen.Const().Id("_").Op("=").Op("-").Parens(jen.Custom(jen.Options{Separator: "-"}, append([]jen.Code{constant}, terms...)...))
}

// countFields notices even a field that fits in the padding of t, but needs to name them all.
// The type is a local one because go vet wants keys in a literal of any other.
func (c *changeGuard) countFields(t types.Type, s *types.Struct, v place) stmts {
	var values []jen.Code
	for f := range s.Fields() {
		if !c.canName(f) || f.Name() == "_" {
			return nil
		}
		values = append(values, v.dot(f.Name()).code())
	}
	name := c.local("runGoGenerateForNewFields")
	return stmts{jen.Type().Add(name.code(), c.spell(t)), jen.Id("_").Op("=").Add(name.code(), listLiteral(values))}
}

// reflectedParts returns a topoimpl.GoPart for each field of t, or for its key and its element.
func (c *changeGuard) reflectedParts(t types.Type) jen.Code {
	var parts []jen.Code
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i, f := range slices.Collect(t.Fields()) {
			elements := []jen.Code{keyed("Name", jen.Lit(f.Name()))}
			if tag := t.Tag(i); tag != "" {
				elements = append(elements, keyed("Tag", tagLiteral(tag)))
			}
			if travels(t, i) {
				elements = append(elements, c.reflectedInside(f.Type()))
			}
			parts = append(parts, jen.Values(elements...))
		}
	case *types.Map:
		parts = []jen.Code{jen.Values(c.reflectedInside(t.Key())), jen.Values(c.reflectedInside(t.Elem()))}
	case interface{ Elem() types.Type }:
		parts = []jen.Code{jen.Values(c.reflectedInside(t.Elem()))}
	}
	return jen.Index().Add(c.newImpl("GoPart"), listLiteral(parts))
}

// reflectedInside returns what a topoimpl.GoPart says of a type that has no check of its own.
func (c *changeGuard) reflectedInside(t types.Type) jen.Code {
	switch _, isBasic := t.Underlying().(*types.Basic); {
	case c.canSpell(t):
	case containsType(c.flat, t):
		return keyed("IsFlat", jen.True())
	case !isBasic && !c.isLeaf(t):
		return keyed("Parts", c.reflectedParts(t))
	}
	return jen.Null()
}
