package dsl

import (
	"cmp"
	"errors"
	"go/token"
	"path"
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// helperPrefix starts the unexported names of generated code.
const helperPrefix = "topoc"

var majorVersion = regexp.MustCompile(`/v[0-9]+$`)

func (c *checker) declareImport(decl *parser.Import) {
	if decl.Broken {
		c.namelessImport = true
		return
	}
	importPath, name := decl.Path, decl.Name
	if err := checkImportPath(importPath); err != nil {
		c.errorf(decl.Literal, "malformed import path %s: %v", quoted(importPath), err)
		importPath = ""
		c.namelessImport = c.namelessImport || !name.Present()
	}
	if !name.Present() && importPath != "" {
		name = parser.Word{Text: path.Base(majorVersion.ReplaceAllString(importPath, "")), Offset: decl.Literal.Offset}
		if !parser.ValidName(name.Text) {
			c.errorf(decl.Literal, "this import needs a name, because %s is not one", quoted(name.Text)).
				hint("put one before the path: import name " + quoted(importPath).String())
			c.namelessImport = true
			return
		}
		name.Offset += max(0, strings.LastIndex(majorVersion.ReplaceAllString(strings.TrimSuffix(decl.Literal.Text, `"`), ""), name.Text))
	}
	c.imports.add(c, name, importPath, "two imports are named %s")
}

func checkImportPath(importPath string) error {
	switch {
	case importPath == "C":
		return errors.New("it is cgo's, and no package")
	case strings.HasPrefix(importPath, "./"), strings.HasPrefix(importPath, "../"):
		return errors.New("a path cannot be relative; start it with the module's path")
	}
	err := module.CheckImportPath(importPath)
	if invalid, ok := errors.AsType[*module.InvalidPathError](err); ok {
		return invalid.Err
	}
	return err
}

// checkCustom reports whether the declaration names its Go types properly.
func (c *checker) checkCustom(custom *Custom, decl *parser.Custom) bool {
	if decl.Broken {
		return false
	}
	written := decl.Type
	if written == nil {
		written = &parser.GoType{Word: decl.Name, Name: decl.Name}
	}
	var ok bool
	custom.Type, ok = c.goType(written)
	if decl.Serializer != nil {
		serializer, fine := c.goType(decl.Serializer)
		custom.Serializer, ok = &serializer, ok && fine
	}
	return ok
}

func (c *checker) goType(t *parser.GoType) (GoType, bool) {
	result := GoType{Pointer: t.Pointer, Name: t.Name.Text, Span: c.span(t.Word)}
	name := quoted(t.Name.Text)
	if !t.Package.Present() {
		switch {
		case token.IsKeyword(t.Name.Text):
			c.errorf(t.Name, "%s is a keyword of Go, so it cannot name a Go type", name)
		case strings.HasPrefix(t.Name.Text, helperPrefix):
			c.errorf(t.Name, "Go names that start with %q are kept for generated code", helperPrefix).hint("rename the Go type " + name.String())
		default:
			return result, parser.ValidName(t.Name.Text)
		}
		return result, false
	}

	importPath, known := c.imports.values[t.Package.Text]
	result.ImportPath = importPath
	switch {
	case !known && !c.namelessImport && !c.skipped[t.Package.Text]:
		hint := cmp.Or(words.DidYouMean(c.speller.Nearest(t.Package.Text, c.imports.names)), `import its package, as in: import "math/big"`)
		c.errorf(t.Package, "unknown import %s", quoted(t.Package.Text)).hint(hint)
	case !parser.ValidName(t.Name.Text):
		return result, false
	case !token.IsExported(t.Name.Text):
		c.errorf(t.Name, "%s is not exported, so it cannot be used outside its package", name).
			hint("an exported name starts with a capital letter")
		return result, false
	}
	return result, importPath != ""
}
