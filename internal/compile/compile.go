// Package compile turns the .topo files of one folder into Go files in memory.
// It reads the folder and writes nothing.
package compile

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/topoc-dev/topoc/codegen"
	"github.com/topoc-dev/topoc/dsl"
)

// A Request says what to compile.
type Request struct {
	Dir string
	// Files are the names of sources in Dir. None means all of them.
	Files []string
	// Alone asks only what is wrong with Files themselves. It leaves out the
	// search for clashes with the other sources in Dir, and the result proposes
	// no change to an output.
	Alone bool
	// Package overrides the name that the Go files in Dir give.
	Package string
	// Stubs asks for skeletons of the code that the Go files lack.
	Stubs bool
}

// A Result is what compiling found.
type Result struct {
	Package     string // the Go package's name
	Diagnostics dsl.Diagnostics
	// Files has each source's output, then each output whose source is gone.
	// It is empty if there are errors.
	Files []File
	// Stubs are new files, under names that nothing in the folder has.
	Stubs []File
}

// A File is a generated file, as it is on disk and as it should be.
type File struct {
	Path string
	Old  []byte // nil if it does not exist
	New  []byte // nil if it should not exist
}

// Stale reports whether the disk needs a change.
func (f File) Stale() bool { return !bytes.Equal(f.Old, f.New) }

// A unit is one source on its way to Go.
type unit struct {
	name     string
	source   dsl.Source
	topology *dsl.Topology // nil if the source has errors
	output   []byte
}

// Folder compiles sources of one folder. Faults in them are diagnostics; the
// error is for files that cannot be read.
func Folder(ctx context.Context, req Request) (*Result, error) {
	dir, err := readFolder(req.Dir)
	if err != nil {
		return nil, err
	}
	names := dir.sources
	if len(req.Files) > 0 {
		names = slices.Compact(slices.Sorted(slices.Values(req.Files)))
	}
	c := &compilation{dir: dir, pkg: dir.goPackage(req.Package)}
	for _, name := range names {
		if err := c.add(name); err != nil {
			return nil, err
		}
	}
	if !req.Alone || len(c.customs) > 0 {
		c.addSiblings(names)
	}
	c.checkTopologyClashes(req.Alone)
	// Generating is the slow part, so it is done only for what needs the code.
	users := c.pkg.userNames()
	if !req.Alone || len(users) > 0 || len(c.customs) > 0 {
		if err := c.generate(c.units); err != nil {
			return nil, err
		}
		c.checkGoClashes(users)
	}
	if len(c.customs) > 0 {
		if err := c.generate(c.siblings); err != nil {
			return nil, err
		}
		c.checkCustoms(ctx)
	}
	if len(c.customs) > 0 && !req.Alone {
		// Only now is it known how each custom type marshals itself.
		if err := c.generate(c.units); err != nil {
			return nil, err
		}
	}
	result := c.result(req.Alone)
	if req.Stubs && !c.diags.HasErrors() {
		if result.Stubs, err = c.stubs(ctx); err != nil {
			return nil, err
		}
	}
	return result, nil
}

type compilation struct {
	dir      *folder
	pkg      goPackage
	units    []*unit
	siblings []*unit // the folder's other sources
	customs  []*dsl.Custom
	diags    dsl.Diagnostics
}

func (c *compilation) add(name string) error {
	source, err := ReadSource(c.dir.join(name))
	if err != nil {
		return err
	}
	topology, diags := dsl.Check(source)
	c.diags = append(c.diags, diags...)
	if topology != nil {
		c.customs = append(c.customs, topology.Customs...)
	} else {
		c.customs = append(c.customs, dsl.Customs(source)...)
	}
	if message, hint := c.dir.outputProblem(name); message != "" {
		c.diags = append(c.diags, dsl.Diagnostic{Span: dsl.Span{Path: source.Path, Line: 1, Column: 1}, Message: message, Hint: hint})
		topology = nil
	}
	c.units = append(c.units, &unit{name: name, source: source, topology: topology})
	return nil
}

// addSiblings ignores their faults, which are reported when they are compiled.
func (c *compilation) addSiblings(named []string) {
	for _, name := range c.dir.sources {
		if slices.Contains(named, name) {
			continue
		}
		sibling := &unit{name: name}
		if source, err := ReadSource(c.dir.join(name)); err == nil && nameProblem(name) == "" {
			sibling.source = source
			sibling.topology, _ = dsl.Check(source)
		}
		c.siblings = append(c.siblings, sibling)
	}
}

func (c *compilation) generate(units []*unit) error {
	pkg := codegen.Package{Name: c.pkg.name, Path: c.pkg.path, Declared: c.pkg.declaredNames()}
	for _, u := range units {
		if u.topology == nil {
			continue
		}
		var err error
		if u.output, err = codegen.Generate(u.topology, pkg); err != nil {
			return fmt.Errorf("%s: %w", u.source.Path, err)
		}
	}
	return nil
}

func (c *compilation) result(alone bool) *Result {
	result := &Result{Package: c.pkg.name, Diagnostics: Reportable(c.diags)}
	if c.diags.HasErrors() {
		return result
	}
	for _, u := range c.units {
		name := OutputName(u.name)
		file := File{Path: c.dir.join(name), Old: c.dir.outputs[name], New: u.output}
		if alone {
			file.New = file.Old
		}
		result.Files = append(result.Files, file)
	}
	for _, name := range c.dir.orphans() {
		result.Files = append(result.Files, File{Path: c.dir.join(name), Old: c.dir.outputs[name]})
	}
	return result
}

// Reportable puts diagnostics in source order, and drops the warnings if there
// is an error.
func Reportable(diags dsl.Diagnostics) dsl.Diagnostics {
	if diags.HasErrors() {
		diags = slices.DeleteFunc(slices.Clone(diags), func(d dsl.Diagnostic) bool { return d.Warning })
	}
	return diags.Sorted()
}
