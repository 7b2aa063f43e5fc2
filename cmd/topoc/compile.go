package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

// sourceArgs are the arguments of the commands that take any sources.
type sourceArgs struct {
	Paths   []string    `arg:"" name:"path" optional:"" default:"." help:"Files, folders or patterns such as ./... (default: the current folder)."`
	Package packageName `placeholder:"NAME" help:"The Go package's name (default: that of the Go files beside the source, else main)."`
}

type packageName string

// Validate is called by kong, for a flag that was given.
func (n packageName) Validate() error {
	if !compile.ValidPackageName(string(n)) {
		return fmt.Errorf("%q is not a valid name for a Go package", string(n))
	}
	return nil
}

// A compiled is the outcome of compiling some folders.
type compiled struct {
	packages   []string // the name of each folder's Go package
	topologies []*dsl.Topology
	files      []compile.File
	stubs      []compile.File
	diags      dsl.Diagnostics
}

// compile compiles every path in memory, with the options set in base.
func (a sourceArgs) compile(base compile.Request) (*compiled, error) {
	found, err := findTargets(a.Paths)
	if err != nil {
		return nil, err
	}
	requests := make([]compile.Request, len(found))
	for i, t := range found {
		requests[i] = base
		requests[i].Dir, requests[i].Package = t.dir, a.packageOf(t)
		if !t.whole {
			requests[i].Files = t.files
		}
	}
	results, err := compile.Folders(context.Background(), requests)
	if err != nil {
		return nil, err
	}
	all := &compiled{}
	matched := map[string]bool{}
	for i, t := range found {
		result := results[i]
		for _, path := range t.paths {
			matched[path] = matched[path] || len(result.Files)+len(result.Diagnostics) > 0
		}
		all.packages = append(all.packages, result.Package)
		all.topologies = append(all.topologies, result.Topologies...)
		all.files = append(all.files, result.Files...)
		all.stubs = append(all.stubs, result.Stubs...)
		all.diags = append(all.diags, result.Diagnostics...)
	}
	for _, path := range a.Paths {
		if !matched[path] {
			return nil, errNoSources(path)
		}
	}
	all.diags = compile.Reportable(all.diags)
	return all, nil
}

// packageOf returns "" to let the folder's Go files decide.
func (a sourceArgs) packageOf(t *target) string {
	if a.Package != "" {
		return string(a.Package)
	}
	// go generate names the package of the file that holds the directive,
	// which may be an external test.
	name := os.Getenv("GOPACKAGE")
	if compile.ValidPackageName(name) && !strings.HasSuffix(name, "_test") && t.isCurrentFolder() {
		return name
	}
	return ""
}

func errNoSources(path string) error {
	return fmt.Errorf("no %s files in %s (names that start with _ or . do not count)", compile.SourceSuffix, describe(path))
}

func describe(path string) string {
	if path == "." {
		return "the current folder"
	}
	return path
}

// report prints diagnostics, and fails if one is an error.
func report(diags dsl.Diagnostics) error {
	colours := paletteOf(os.Stderr)
	for _, d := range diags {
		fmt.Fprint(os.Stderr, colours.diagnostic(d))
	}
	return statusOf(diags)
}

func statusOf(diags dsl.Diagnostics) error {
	if diags.HasErrors() {
		return exitFailure
	}
	return nil
}
