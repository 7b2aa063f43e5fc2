// Package codegen turns a checked topology into Go source, in memory.
package codegen

import (
	"bytes"
	"fmt"
	"go/token"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// version numbers what generated code needs from package topoimpl, which
// states the range that it supports.
const version = 1

// A Package is the Go package that a generated file belongs to.
type Package struct {
	Name string
	// Path is the import path, if known, so that the package does not import itself.
	Path string
	// Declared lists the user's package-level names, which import names must avoid.
	Declared []string
}

// Generate returns the formatted Go source for t. Equal arguments give equal bytes.
func Generate(t *dsl.Topology, pkg Package) ([]byte, error) {
	if !token.IsIdentifier(pkg.Name) || pkg.Name == "_" {
		return nil, fmt.Errorf("%q is not a valid Go package name", pkg.Name)
	}
	g := &generator{
		topology: t,
		names:    newNames(t, pkg),
		shapes:   map[*dsl.Struct]shape{},
		helpers:  map[helper]jen.Code{},
	}
	decls := g.declarations()

	f := jen.NewFile(pkg.Name)
	f.HeaderComment(header(t.Path))
	f.Add(g.imports())
	for _, decl := range decls {
		f.Line().Add(decl)
	}
	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, fmt.Errorf("generating Go for topology %s: %w", t.Name, err)
	}
	return out.Bytes(), nil
}

// A generator holds the state of one call of [Generate].
type generator struct {
	*names
	topology *dsl.Topology
	shapes   map[*dsl.Struct]shape
	helpers  map[helper]jen.Code
}

func (g *generator) declarations() []jen.Code {
	t := g.topology
	// A helper is written when something first calls it, so its callers come first.
	constructor := g.constructor()
	exported := map[*dsl.Struct][]jen.Code{}
	for _, s := range t.Structs {
		if s.Stream {
			exported[s] = g.binaryMethods(s)
		}
	}

	decls := []jen.Code{g.versionGuard()}
	for _, e := range t.Enums {
		decls = append(decls, g.enum(e)...)
	}
	for _, s := range t.Structs {
		decls = append(append(decls, g.structType(s)), exported[s]...)
	}
	for _, c := range t.Components {
		decls = append(decls, g.component(c)...)
	}
	decls = append(decls, g.componentsInterface(), constructor)
	for _, s := range t.Structs {
		decls = append(decls, g.helpersOf(s)...)
	}
	for _, c := range t.Components {
		if hasKeyStruct(c) {
			decls = append(decls, g.helpersOf(c.Key)...)
		}
	}
	return decls
}

func (g *generator) versionGuard() jen.Code {
	return comment("These fail to compile if this file and the topoc runtime do not fit each other.").Const().Defs(
		jen.Id("_").Add(g.impl("RuntimeIsTooOldUpgradeTheTopocModule")).Op("=").Add(g.impl("MaxVersion")).Op("-").Lit(version),
		jen.Id("_").Add(g.impl("GeneratedCodeIsTooOldUpgradeTopocAndRegenerate")).Op("=").Lit(version).Op("-").Add(g.impl("MinVersion")),
	)
}
