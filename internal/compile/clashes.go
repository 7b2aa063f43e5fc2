package compile

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

// checkTopologyClashes reports Go names that two sources would both declare.
func (c *compilation) checkTopologyClashes(alone bool) {
	units := c.units
	if !alone {
		units = slices.Concat(c.siblings, c.units)
	}
	var topologies []*dsl.Topology
	for _, u := range units {
		if u.topology != nil {
			topologies = append(topologies, u.topology)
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

// checkGoClashes reports generated names that the user's Go files declare too.
func (c *compilation) checkGoClashes() {
	type place struct {
		file *goFile
		name *ast.Ident
	}
	users := map[string]place{}
	for _, file := range slices.Backward(c.pkg.files) {
		for _, d := range declarations(file.syntax) {
			users[d.String()] = place{file, d.name}
		}
	}
	if len(users) == 0 {
		return
	}
	for _, u := range c.units {
		if u.topology == nil {
			continue
		}
		spans := origins(u.topology)
		for _, d := range declarations(c.parseOutput(u.name, u.output)) {
			user, clashes := users[d.String()]
			if _, receiverClashes := users[d.receiver]; !clashes || receiverClashes {
				continue
			}
			c.diags = append(c.diags, dsl.Diagnostic{
				Span:    cmp.Or(spans[cmp.Or(d.receiver, d.name.Name)], u.topology.Span),
				Message: fmt.Sprintf("this generates the Go name %s, which the package already declares", d),
				Related: []dsl.Related{{Span: c.goSpan(user.file, user.name), Message: fmt.Sprintf("%s is declared here", d)}},
				Hint:    "rename one of them",
			})
		}
	}
}

// origins maps generated names to what they are generated for. The rest stem
// from the topology itself.
func origins(t *dsl.Topology) map[string]dsl.Span {
	spans := map[string]dsl.Span{}
	for _, component := range t.Components {
		for _, suffix := range []string{"Task", "Bolt", "Func"} {
			spans[component.GoName+suffix] = component.Span
		}
		if component.Key != nil {
			spans[component.Key.GoName] = component.Span
		}
	}
	for _, s := range t.Structs {
		spans[s.GoName] = s.Span
	}
	for _, enum := range t.Enums {
		spans[enum.GoName] = enum.Span
		for _, member := range enum.Members {
			spans[member.GoName] = member.Span
		}
	}
	return spans
}

// parseOutput returns as much of a source's output as can be parsed.
func (c *compilation) parseOutput(source string, data []byte) *ast.File {
	syntax, _ := parser.ParseFile(c.dir.fset, outputName(source), data, parser.SkipObjectResolution)
	return syntax
}

func (c *compilation) goSpan(file *goFile, name *ast.Ident) dsl.Span {
	at := c.dir.fset.PositionFor(name.Pos(), false)
	line, _, _ := strings.Cut(file.text[at.Offset-(at.Column-1):], "\n")
	return dsl.Span{Path: at.Filename, Line: at.Line, Column: at.Column, Length: len(name.Name), Text: strings.TrimSuffix(line, "\r")}
}
