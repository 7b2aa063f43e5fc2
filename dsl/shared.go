package dsl

import (
	"maps"
	"path/filepath"
	"slices"
)

// A commons is what the shared files of a folder offer to each topology.
type commons struct {
	*typeSpace
	customs []*Custom
	claims  []claim
	failed  bool
}

// checkShared checks the files as one, since each may use the others' types.
func checkShared(files []*checker, code GoCode) commons {
	common := commons{typeSpace: newTypeSpace(code)}
	for _, c := range files {
		c.join(common.typeSpace)
	}
	for _, c := range files {
		c.declare()
	}
	bindGoTypes(files...)
	var decls []*typeDecl
	for _, c := range files {
		c.checkTypes()
		decls = append(decls, c.allTypes...)
		common.customs = append(common.customs, c.top.Customs...)
		common.claims = append(common.claims, goNames(c.top)...)
	}
	for _, c := range files {
		c.checkTimedStreams()
	}
	checkNesting(decls)
	distribute(clashes(common.claims), files)
	for _, c := range files {
		c.top.SharedCustoms = common.customs
		common.failed = common.failed || c.failed()
	}
	return common
}

// distribute gives each diagnostic to the file that it is in.
func distribute(diags Diagnostics, files []*checker) {
	byPath := map[string]*checker{}
	for _, c := range files {
		byPath[c.top.Path] = c
	}
	for _, d := range diags {
		c := byPath[d.Span.Path]
		c.diags = append(c.diags, d)
	}
}

// A typeSpace holds the types that a file can name. Shared files have one
// between them, and each topology adds to a copy of that.
type typeSpace struct {
	types       scope[*typeDecl]
	structs     map[*Struct]*typeDecl
	streamNames []string
	// skipped holds the words that the parser could not place. One of them
	// may have been meant as a declaration, so its uses are not errors.
	skipped map[string]bool
	// nameless counts, by keyword, the declarations that lack a name and have
	// not been matched with an unknown one.
	nameless map[string]int

	goCode GoCode // nil if it is not loaded
	// lacksGoCode says that the fields of some Go struct, or the methods that an aggregate needs, are unknown for that reason.
	lacksGoCode bool
}

func newTypeSpace(code GoCode) *typeSpace {
	return &typeSpace{goCode: code, structs: map[*Struct]*typeDecl{}, skipped: map[string]bool{}, nameless: map[string]int{}}
}

// clone copies the declarations too, since who emits and takes a stream is a
// matter for each topology.
func (s *typeSpace) clone() *typeSpace {
	clone := &typeSpace{
		types:       scope[*typeDecl]{maps.Clone(s.types.values), maps.Clone(s.types.places), slices.Clone(s.types.names)},
		structs:     maps.Clone(s.structs),
		streamNames: slices.Clone(s.streamNames),
		skipped:     maps.Clone(s.skipped),
		nameless:    maps.Clone(s.nameless),
		goCode:      s.goCode,
		lacksGoCode: s.lacksGoCode,
	}
	for name, decl := range s.types.values {
		clone.types.values[name] = new(*decl)
	}
	return clone
}

// join gives c its types, and adds the words of its file that were skipped.
func (c *checker) join(space *typeSpace) {
	c.typeSpace = space
	for _, w := range c.file.Skipped {
		c.skipped[w.Text] = true
		if decl := c.types.values[w.Text]; decl != nil {
			decl.skipped = true
		}
	}
}

// checkRedeclaration reports a topology's type that has a shared name, and frees
// the name, since the topology's uses were most likely written for its own.
func (c *checker) checkRedeclaration(decl *typeDecl) {
	name := decl.head.Name.Text
	first := c.types.values[name]
	if c.shared || first == nil || first.home == c {
		return
	}
	hint := "remove this declaration to use the shared one, or rename it"
	if decl.isResult() {
		hint = resultHint
	}
	c.errorAt(decl.span(), "%s is already declared in the shared file %s", quoted(name), filepath.Base(first.home.top.Path)).
		see(first.span(), "the shared one is here").hint(hint)
	c.redeclared[decl.span().place()] = true
	delete(c.types.places, name)
}

// checkGoNames reports the topology's clashes with itself and with shared names.
func (c *checker) checkGoNames(shared []claim) {
	for _, d := range clashes(slices.Concat(shared, goNames(c.top))) {
		if d.Span.Path == c.top.Path && !c.redeclared[d.Span.place()] {
			c.diags = append(c.diags, d)
		}
	}
}
