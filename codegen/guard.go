package codegen

import (
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gofield"
)

// A changeGuard has the checks that fail once a Go type of the user's is no
// longer the one that a file was generated for.
type changeGuard struct {
	*generator
	// compiled are statements that never run, and only have to compile.
	compiled stmts
	// atStart are declarations of the topology, for what no compiler can check.
	atStart []jen.Code

	// leaves are the Go types that generated code does not look into, and flat those that must stay without pointers.
	leaves, flat []types.Type
	// ours has the names of the enums and structs that topoc generates.
	ours    map[string]bool
	checked map[string]bool
}

func (g *generator) newChangeGuard(roots []*dsl.Type) *changeGuard {
	c := &changeGuard{generator: g, ours: map[string]bool{}, checked: map[string]bool{}}
	var goTypes, structs []types.Type
	for _, t := range typesIn(roots) {
		switch {
		case t.Struct != nil && t.Struct.Go != nil:
			goTypes, structs = append(goTypes, t.Struct.Go), append(structs, t.Struct.Go)
		case t.Struct != nil:
			c.ours[t.Struct.GoName] = true
		case t.Enum != nil:
			c.ours[t.Enum.GoName] = true
		case t.Go == nil:
		case t.Kind != dsl.KindTime && t.Kind != dsl.KindDuration && t.Kind != dsl.KindCustom:
			goTypes = append(goTypes, t.Go)
		case !c.isLeaf(t.Go):
			c.leaves = append(c.leaves, t.Go)
			if t.Custom != nil && t.Custom.Flat && !t.Custom.Immutable {
				c.checkFlat(t.Go)
			}
		}
	}
	// A custom type may be a stream as well.
	c.leaves = slices.DeleteFunc(c.leaves, func(leaf types.Type) bool { return containsType(structs, leaf) })
	for _, t := range goTypes {
		c.check(t)
	}
	return c
}

func (c *changeGuard) isLeaf(t types.Type) bool {
	named, ok := t.(*types.Named)
	return ok && c.ours[named.Obj().Name()] && c.isLocal(named.Obj().Pkg().Path()) || containsType(c.leaves, t)
}

func containsType(list []types.Type, t types.Type) bool {
	return slices.ContainsFunc(list, func(other types.Type) bool { return types.Identical(other, t) })
}

func (c *changeGuard) declarations() []jen.Code {
	if len(c.compiled) == 0 {
		return nil
	}
	return []jen.Code{
		comment("This fails to compile once a Go type that it names has changed. Then run go generate.").Func().Id("_").Params().Block(c.compiled...),
	}
}

// checkFlat is for a custom type that is copied by assignment, and so must gain no pointer.
// The private fields of another package's may change in any other way.
func (c *changeGuard) checkFlat(t types.Type) {
	if c.flat = append(c.flat, t); !c.canSpell(t) {
		return // the check of the type that holds it sees to that
	}
	if c.canSpell(t.Underlying()) {
		c.compiled = append(c.compiled, c.converts(t.Underlying(), c.current(types.NewPointer(t))))
	} else {
		c.compiled = append(c.compiled, jen.Id("_").Op("=").Add(c.newImpl("RunGoGenerateUnlessComparable").Types(c.spell(t))))
	}
	c.atStart = append(c.atStart, c.newImpl("FlatType").Types(c.spell(t)).Call())
}

// check covers each named type that t is or holds. The others are spelled out where they are held.
func (c *changeGuard) check(t types.Type) {
	if isNamed(t) {
		name := types.TypeString(t, nil)
		if c.checked[name] {
			return
		}
		c.checked[name] = true
	}
	if alias, ok := t.(*types.Alias); ok && c.canSpell(alias.Rhs()) {
		if c.canName(alias.Obj()) {
			c.compiled = append(c.compiled, c.assignable(types.NewPointer(alias.Rhs()), c.current(types.NewPointer(t))))
		}
		c.check(alias.Rhs())
		return
	}
	if c.isLeaf(t) {
		return
	}
	if isNamed(t) && c.canSpell(t) {
		c.compiled = append(c.compiled, c.definition(t))
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for f := range travelling(t) {
			c.check(f.Type())
		}
	case *types.Map:
		c.check(t.Key())
		c.check(t.Elem())
	case interface{ Elem() types.Type }:
		c.check(t.Elem())
	}
}

func travelling(s *types.Struct) iter.Seq[*types.Var] {
	return func(yield func(*types.Var) bool) {
		for i := range s.NumFields() {
			if travels(s, i) && !yield(s.Field(i)) {
				return
			}
		}
	}
}

func travels(s *types.Struct, field int) bool {
	return s.Field(field).Name() != "_" && gofield.Travels(reflect.StructTag(s.Tag(field)))
}

// definition checks the underlying type of t.
func (c *changeGuard) definition(t types.Type) jen.Code {
	if _, isBasic := t.Underlying().(*types.Basic); isBasic {
		return c.converts(t.Underlying(), c.current(types.NewPointer(t)))
	}
	if c.canSpell(t.Underlying()) && isKnown(t.Underlying()) {
		return c.assignable(t.Underlying(), c.current(t))
	}
	return c.privateDefinition(t)
}

// isKnown is false if t mentions a name that is yet to be generated, as a field that does not travel may.
func isKnown(t types.Type) bool {
	return !strings.Contains(t.String(), types.Typ[types.Invalid].String())
}

// current returns a value of t, as that is when the file is compiled. A compiler's error quotes it.
func (c *changeGuard) current(t types.Type) jen.Code {
	return c.newImpl("RunGoGenerate").Types(c.spell(t)).Call()
}

// assignable compares the tags of structs too, which a conversion does not.
func (c *changeGuard) assignable(to types.Type, value jen.Code) jen.Code {
	return jen.Var().Id("_").Add(c.spell(to)).Op("=").Add(value)
}

// converts checks the underlying type of what a pointer points to. The value itself would convert to any number.
func (c *changeGuard) converts(underlying types.Type, pointer jen.Code) jen.Code {
	return jen.Id("_").Op("=").Parens(c.spell(types.NewPointer(underlying))).Call(pointer)
}
