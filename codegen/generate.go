// Package codegen turns a checked topology into Go source, in memory.
//
// This package serves the topoc command, and may change in any release.
package codegen

import (
	"bytes"
	"fmt"
	"go/token"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

// A version numbers what generated code needs from package topoimpl, which
// states the range that it supports. A file asks for the least that will do.
const (
	firstVersion     = 1
	eventTimeVersion = 2
	upgradeVersion   = 3 // for `was` and `broadcast`
	goTypesVersion   = 4 // for Go structs, named types and arrays
)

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
	g := newGenerator(t, pkg)
	return g.render(t.Path, pkg, g.declarations())
}

func (g *generator) render(source string, pkg Package, decls []jen.Code) ([]byte, error) {
	if !token.IsIdentifier(pkg.Name) || pkg.Name == "_" {
		return nil, fmt.Errorf("%q is not a valid Go package name", pkg.Name)
	}
	f := jen.NewFile(pkg.Name)
	f.HeaderComment(header(source))
	f.Add(g.imports())
	for _, decl := range decls {
		f.Line().Add(decl)
	}
	var out bytes.Buffer
	if err := f.Render(&out); err != nil {
		return nil, fmt.Errorf("generating Go: %w", err)
	}
	return out.Bytes(), nil
}

// A generator holds the state of generating one file.
type generator struct {
	*names
	topology *dsl.Topology // nil for a shared file
	shapes   map[*dsl.Struct]shape
	// suffix ends the names of functions. No other generated file of the package has it.
	suffix      string
	helpers     map[helper]jen.Code
	helperNames map[helper]string
	// borrowed lists the shared structs and the Go structs that have a helper in this file.
	borrowed []*dsl.Struct
	// library has the Go types of the structs that package topoimpl declares.
	library   map[*dsl.Struct]func() *jen.Statement
	operators map[*dsl.Component]*operator
	// usesUpgrades says that what has been written needs upgradeVersion.
	usesUpgrades bool
	// usesGoTypes says the same of goTypesVersion.
	usesGoTypes bool
}

func newGenerator(t *dsl.Topology, pkg Package) *generator {
	g := newFileGenerator(newNames(&t.Declarations, t.Components, pkg), "For"+t.GoName)
	g.topology = t
	return g
}

func newFileGenerator(n *names, suffix string) *generator {
	return &generator{
		names: n, suffix: suffix, shapes: map[*dsl.Struct]shape{}, helpers: map[helper]jen.Code{}, helperNames: map[helper]string{},
		library: map[*dsl.Struct]func() *jen.Statement{}, operators: map[*dsl.Component]*operator{},
	}
}

func (g *generator) declarations() []jen.Code {
	t := g.topology
	// A helper is written when something first calls it, so its callers come first.
	guard := g.newChangeGuard(rootTypes(&t.Declarations, t.Components))
	constructor := g.constructor(guard.atStart)
	decls := g.types(&t.Declarations)
	for _, c := range t.Components {
		if !c.IsOperator() {
			decls = append(decls, g.component(c)...)
		}
	}
	decls = append(decls, g.componentsInterface(), constructor)
	for _, s := range slices.Concat(generated(t.Structs), g.borrowed) {
		decls = append(decls, g.helpersOf(s)...)
	}
	for _, c := range t.Components {
		if c.IsOperator() {
			decls = append(decls, g.operator(c).declarations()...)
		} else if hasKeyStruct(c) {
			decls = append(decls, g.helpersOf(c.Key)...)
		}
	}
	return slices.Concat([]jen.Code{g.versionGuard(&t.Declarations)}, decls, guard.declarations())
}

// generated leaves out the user's Go structs.
func generated(structs []*dsl.Struct) []*dsl.Struct {
	return slices.DeleteFunc(slices.Clone(structs), func(s *dsl.Struct) bool { return s.Go != nil })
}

// types declares the enums and structs, with their exported methods.
func (g *generator) types(d *dsl.Declarations) []jen.Code {
	var decls []jen.Code
	for _, e := range d.Enums {
		decls = append(decls, g.enum(e)...)
	}
	for _, s := range generated(d.Structs) {
		if decls = append(decls, g.structType(s)); s.Stream {
			decls = append(decls, g.binaryMethods(s)...)
		}
	}
	return decls
}

// newImpl is impl for a name that came with goTypesVersion.
func (g *generator) newImpl(name string) *jen.Statement {
	g.usesGoTypes = true
	return g.impl(name)
}

// versionGuard must wait until the rest of the file is written.
func (g *generator) versionGuard(d *dsl.Declarations) jen.Code {
	version := firstVersion
	if slices.ContainsFunc(d.Structs, (*dsl.Struct).IsTimed) || g.topology != nil && slices.ContainsFunc(g.topology.Components, keepsTime) {
		version = eventTimeVersion
	}
	if g.usesUpgrades {
		version = upgradeVersion
	}
	if g.usesGoTypes {
		version = goTypesVersion
	}
	return comment("These fail to compile if this file and the topoc runtime do not fit each other.").Const().Defs(
		jen.Id("_").Add(g.impl("RuntimeIsTooOldUpgradeTheTopocModule")).Op("=").Add(g.impl("MaxVersion")).Op("-").Lit(version),
		jen.Id("_").Add(g.impl("GeneratedCodeIsTooOldUpgradeTopocAndRegenerate")).Op("=").Lit(version).Op("-").Add(g.impl("MinVersion")),
	)
}
