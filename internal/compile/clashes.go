package compile

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

// checkTopologyClashes reports Go names that two topologies would both declare.
func (c *compilation) checkTopologyClashes(diagnoseOnly bool) {
	units := c.units
	if !diagnoseOnly {
		units = slices.Concat(c.siblings, c.units)
	}
	var topologies []*dsl.Topology
	for _, u := range units {
		if u.Topology != nil {
			topologies = append(topologies, u.Topology)
		}
	}
	for _, d := range dsl.CheckPackage(topologies) {
		if c.compiles(d.Span) || slices.ContainsFunc(d.Related, func(r dsl.Related) bool { return c.compiles(r.Span) }) {
			c.diags = append(c.diags, d)
		}
	}
}

func (c *compilation) compiles(at dsl.Span) bool {
	return slices.ContainsFunc(c.units, func(u *unit) bool { return u.source.Path == at.Path })
}

// A userName is where one of the user's Go files declares something.
type userName struct {
	file *goFile
	name *ast.Ident
}

// userNames returns the first declaration of each name and method.
func (p goPackage) userNames() map[string]userName {
	users := map[string]userName{}
	for _, file := range slices.Backward(p.files) {
		for _, d := range declarations(file.syntax) {
			users[d.String()] = userName{file, d.name}
		}
	}
	return users
}

// checkGoClashes reports where the output and the user's Go files get in each other's way.
func (c *compilation) checkGoClashes(users map[string]userName) {
	if len(users) == 0 {
		return
	}
	builtins := maps.Clone(users)
	maps.DeleteFunc(builtins, func(name string, _ userName) bool { return types.Universe.Lookup(name) == nil })
	for _, u := range c.units {
		if u.declarations() != nil {
			output := c.parseOutput(u.name, u.output)
			c.checkRedeclared(u, output, users)
			c.checkHiddenBuiltins(u, output, builtins)
		}
	}
}

func (c *compilation) checkRedeclared(u *unit, output *ast.File, users map[string]userName) {
	spans := origins(u)
	for _, d := range declarations(output) {
		user, clashes := users[d.String()]
		if _, receiverClashes := users[d.receiver]; !clashes || receiverClashes {
			continue
		}
		c.diags = append(c.diags, dsl.Diagnostic{
			Span:    cmp.Or(spans[cmp.Or(d.receiver, d.name.Name)], u.span()),
			Message: fmt.Sprintf("this generates the Go name %s, which the package already declares", d),
			Related: []dsl.Related{{Span: c.goSpan(user.file, user.name), Message: fmt.Sprintf("%s is declared here", d)}},
			Hint:    "rename one of them",
		})
	}
}

// checkHiddenBuiltins reports the redeclared built-ins that the output needs,
// since Go has no other way to refer to one. It deletes those it has reported.
func (c *compilation) checkHiddenBuiltins(u *unit, output *ast.File, redeclared map[string]userName) {
	for node := range ast.Preorder(output) {
		use, ok := node.(*ast.Ident)
		if !ok || use == output.Name {
			continue
		}
		user, hidden := redeclared[use.Name]
		if !hidden {
			continue
		}
		delete(redeclared, use.Name)
		c.diags = append(c.diags, dsl.Diagnostic{
			Span:    c.goSpan(user.file, user.name),
			Message: fmt.Sprintf("package %s declares %q, which hides the built-in of that name from the generated code", c.pkg.name, use.Name),
			Related: []dsl.Related{{Span: u.span(), Message: "the code for this " + u.sort() + " needs it"}},
			Hint:    "rename it",
		})
	}
}

// origins maps generated names to what they are generated for. The rest stem
// from the source as a whole.
func origins(u *unit) map[string]dsl.Span {
	var components []*dsl.Component
	if u.Topology != nil {
		components = u.Topology.Components
	}
	spans := map[string]dsl.Span{}
	for _, component := range components {
		for _, suffix := range []string{"Task", "Bolt", "Func"} {
			spans[component.GoName+suffix] = component.Span
		}
		if component.Key != nil {
			spans[component.Key.GoName] = component.Span
		}
	}
	for _, s := range u.declarations().Structs {
		spans[s.GoName] = s.Span
	}
	for _, enum := range u.declarations().Enums {
		spans[enum.GoName] = enum.Span
		for _, member := range enum.Members {
			spans[member.GoName] = member.Span
		}
	}
	return spans
}

// parseOutput returns as much of a source's output as can be parsed.
func (c *compilation) parseOutput(source string, data []byte) *ast.File {
	syntax, _ := parser.ParseFile(c.dir.fset, OutputName(source), data, parser.SkipObjectResolution)
	return syntax
}

func (c *compilation) goSpan(file *goFile, name *ast.Ident) dsl.Span {
	at := c.dir.fset.PositionFor(name.Pos(), false)
	line, _, _ := strings.Cut(file.text[at.Offset-(at.Column-1):], "\n")
	return dsl.Span{Path: at.Filename, Line: at.Line, Column: at.Column, Length: len(name.Name), Text: strings.TrimSuffix(line, "\r")}
}
