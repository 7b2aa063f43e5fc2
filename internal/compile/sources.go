package compile

import (
	"path/filepath"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
)

// A unit is one source on its way to Go.
type unit struct {
	name   string
	source dsl.Source
	named  bool // by the request, and not just needed by a source that is
	shared bool
	dsl.Checked
	output []byte
}

// declarations returns nil if no code can be generated.
func (u *unit) declarations() *dsl.Declarations {
	if u.Topology != nil {
		return &u.Topology.Declarations
	}
	return u.Shared
}

// read makes units of the named sources and the shared ones, without which the
// output would not build. The rest are siblings.
func (c *compilation) read(named []string) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, c.dir.sources)))) {
		u := &unit{name: name, named: slices.Contains(named, name)}
		var err error
		if u.source, err = ReadSource(c.dir.join(name)); err != nil && u.named {
			return err
		}
		if u.shared = dsl.IsShared(u.source); u.named || u.shared {
			c.units = append(c.units, u)
		} else {
			c.siblings = append(c.siblings, u)
		}
	}
	return nil
}

// check ignores the faults of siblings, which are reported when they are compiled.
func (c *compilation) check(withSiblings bool) {
	units := c.units
	if withSiblings {
		units = slices.Concat(c.units, c.siblings)
	}
	sources := make([]dsl.Source, len(units))
	for i, u := range units {
		sources[i] = u.source
	}
	for i, checked := range dsl.CheckFolder(sources) {
		if units[i].Checked = checked; nameProblem(units[i].name) != "" {
			units[i].Topology = nil
		}
	}
	c.diags, c.customs = nil, nil
	for _, u := range c.units {
		if u.named || u.Diagnostics.HasErrors() {
			c.diags = append(c.diags, u.Diagnostics...)
		}
		c.customs = append(c.customs, u.Customs...)
		if message, hint := c.dir.outputProblem(u.name); message != "" {
			c.diags = append(c.diags, dsl.Diagnostic{Span: u.start(), Message: message, Hint: hint})
			u.Topology, u.Shared = nil, nil
		}
	}
}

// span is where to report what concerns a unit's output as a whole.
func (u *unit) span() dsl.Span {
	if u.Topology != nil {
		return u.Topology.Span
	}
	return u.start()
}

func (u *unit) sort() string {
	if u.shared {
		return "shared file"
	}
	return "topology"
}

// start is where to report what concerns a source as a whole.
func (u *unit) start() dsl.Span { return dsl.Span{Path: u.source.Path, Line: 1, Column: 1} }

// Topology checks one source with the shared ones beside it, and looks at no Go
// code. Its results are those of [dsl.Check].
func Topology(path string) (*dsl.Topology, dsl.Diagnostics, error) {
	source, err := ReadSource(path)
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Dir(path)
	names, err := Sources(dir)
	if err != nil {
		return nil, nil, err
	}
	var shared []dsl.Source
	for _, name := range names {
		if other, err := ReadSource(filepath.Join(dir, name)); err == nil && name != filepath.Base(path) && dsl.IsShared(other) {
			shared = append(shared, other)
		}
	}
	topology, diags := dsl.Check(source, shared...)
	return topology, diags, nil
}
