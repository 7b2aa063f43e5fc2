package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/compile"
)

type fmtCmd struct {
	Paths []string `arg:"" name:"path" optional:"" help:"Files, folders or patterns such as ./... (default: standard input)."`
	Write bool     `short:"w" help:"Rewrite the files instead of printing them."`
	List  bool     `short:"l" help:"List the files whose layout differs."`
	Diff  bool     `short:"d" help:"Print diffs, and fail if there are any."`
}

// Validate is called by kong.
func (c *fmtCmd) Validate() error {
	if c.Write && len(c.Paths) == 0 {
		return errors.New("-w cannot rewrite standard input; name a path, such as ./")
	}
	return nil
}

func (c *fmtCmd) Run() error {
	if len(c.Paths) == 0 {
		source, err := compile.ReadFrom("<standard input>", os.Stdin)
		if err != nil {
			return err
		}
		return c.format(source)
	}
	paths, err := findSources(c.Paths)
	if err != nil {
		return err
	}
	// As with gofmt, one bad file does not hold up the others.
	var status error
	for _, path := range paths {
		source, err := compile.ReadSource(path)
		if err == nil {
			err = c.format(source)
		}
		if err != nil {
			status = explain(err)
		}
	}
	return status
}

func (c *fmtCmd) format(source dsl.Source) error {
	formatted, diags := dsl.Format(source)
	if err := report(diags); err != nil {
		return err
	}
	if !c.Write && !c.List && !c.Diff {
		_, err := os.Stdout.Write(formatted)
		return err
	}
	file := compile.File{Path: source.Path, Old: source.Data, New: formatted}
	if !file.Stale() {
		return nil
	}
	if c.List {
		fmt.Println(file.Path)
	}
	if c.Write {
		if err := rewrite(file); err != nil {
			return err
		}
	}
	if c.Diff {
		name := filepath.ToSlash(file.Path)
		printDiff(name+".orig", name, file)
		return exitFailure
	}
	return nil
}

// rewrite leaves a symbolic link in place, and changes the file behind it.
func rewrite(file compile.File) (err error) {
	if file.Path, err = filepath.EvalSymlinks(file.Path); err != nil {
		return err
	}
	return update([]compile.File{file})
}

// findSources lists each source that the arguments lead to, once.
func findSources(args []string) ([]string, error) {
	found, err := findTargets(args)
	if err != nil {
		return nil, err
	}
	var paths []string
	matched := map[string]bool{}
	for _, t := range found {
		var names []string
		if t.whole {
			if names, err = compile.Sources(t.dir); err != nil {
				return nil, err
			}
		}
		names = slices.Compact(slices.Sorted(slices.Values(append(names, t.files...))))
		for _, name := range names {
			paths = append(paths, filepath.Join(t.dir, name))
		}
		for _, arg := range t.paths {
			matched[arg] = matched[arg] || len(names) > 0
		}
	}
	for _, arg := range args {
		if !matched[arg] {
			return nil, errNoSources(arg)
		}
	}
	return paths, nil
}
