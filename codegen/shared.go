package codegen

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// GenerateShared is [Generate] for a shared file. The result does not depend on
// the topologies that use it.
func GenerateShared(d *dsl.Declarations, pkg Package) ([]byte, error) {
	g := newFileGenerator(newNames(d, nil, pkg), "")
	if len(d.Structs) > 0 {
		g.suffix = "With" + d.Structs[0].GoName
	}
	decls, guard := g.types(d), g.newChangeGuard(rootTypes(d, nil))
	var uses []jen.Code
	for _, s := range generated(d.Structs) {
		for _, v := range sharedVerbs {
			if !g.mayNeed(s, v) {
				continue
			}
			name := g.helper(s, v)
			decls = append(decls, g.writeHelper(helper{s, v}, name))
			uses = append(uses, jen.Id("_").Op("=").Parens(jen.Op("*").Id(s.GoName)).Dot(name))
		}
	}
	for _, s := range g.borrowed {
		decls = append(decls, g.helpersOf(s)...)
	}
	if len(uses) > 0 {
		decls = append(decls, comment("These are for any topology of the package, so none counts as unused.").Var().Defs(uses...))
	}
	return g.render(d.Path, pkg, slices.Concat([]jen.Code{g.versionGuard(d)}, decls, guard.declarations()))
}

// mayNeed reports whether some topology could call a helper.
func (g *generator) mayNeed(s *dsl.Struct, v verb) bool {
	shape := g.structShape(s)
	holdsValue := shape.minSize > 0
	switch v {
	case verbStream:
		return s.Stream
	case verbAppend:
		return holdsValue && !s.Stream
	case verbDecode:
		return holdsValue || s.Stream
	case verbSize:
		return shape.holdsMemory
	case verbCopy:
		return shape.shares
	case verbKey:
		return holdsValue && !shape.hasMap
	default:
		return shape.openEnded && !shape.hasMap
	}
}
