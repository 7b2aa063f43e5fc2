package dsl

import (
	"slices"

	"github.com/topoc-dev/topoc/parser"
)

// MaxSourceSize is the largest source that is accepted, in bytes.
const MaxSourceSize = parser.MaxSourceSize

// A Checked is what was found in one source of a folder.
type Checked struct {
	// Topology or Shared is set, unless this source or a shared one has errors.
	Topology *Topology
	Shared   *Declarations
	// Customs has the source's well-formed custom types even then, so that
	// mistakes on the Go side show in the same run.
	Customs []*Custom
	// Results has the streams that its windows and joins declare even then, for
	// an editor. A faulty field is missing, or has a type of no kind.
	Results []*Struct
	// Diagnostics are those in this source, in order.
	Diagnostics Diagnostics
}

// IsShared reports whether a source holds declarations for all the topologies
// of its folder, be they right or wrong.
func IsShared(src Source) bool { return parser.IsShared(src.Data) }

// CheckFolder checks the sources of one folder, and gives a result for each.
// Clashes between two topologies are left to [CheckPackage].
func CheckFolder(sources []Source) []Checked {
	var all, shared, topologies []*checker
	for _, src := range sources {
		c := newChecker(src)
		if all = append(all, c); c.shared {
			shared = append(shared, c)
		} else {
			topologies = append(topologies, c)
		}
	}
	// What the rest of a truncated file declares is anyone's guess.
	if !slices.ContainsFunc(shared, func(c *checker) bool { return c.file.Truncated }) {
		common := checkShared(shared)
		for _, c := range topologies {
			c.checkTopology(common)
		}
	}
	if len(topologies) > 0 && !slices.ContainsFunc(all, (*checker).failed) {
		for _, c := range shared {
			c.warnUnused()
		}
	}

	sharedFailed := slices.ContainsFunc(shared, (*checker).failed)
	results := make([]Checked, len(all))
	for i, c := range all {
		results[i] = Checked{Customs: c.soundCustoms(), Results: c.results(), Diagnostics: c.diags.Sorted()}
		switch {
		case sharedFailed, c.failed():
		case c.shared:
			results[i].Shared = &c.top.Declarations
		default:
			results[i].Topology = c.top
		}
	}
	return results
}

// Check checks one topology, given the shared sources of its folder. It returns
// the errors of them all and no topology, or the topology and its warnings.
// Diagnostics are in source order.
func Check(src Source, shared ...Source) (*Topology, Diagnostics) {
	results := CheckFolder(append(slices.Clip(shared), src))
	own := results[len(shared)]
	diags := own.Diagnostics
	if own.Shared != nil {
		diags = Diagnostics{{
			Span:    Span{Path: src.Path, Line: 1, Column: 1},
			Message: "this file holds shared declarations, and no topology",
			Hint:    `name a file that starts with a "topology" line`,
		}}
	}
	for _, other := range results[:len(shared)] {
		if other.Diagnostics.HasErrors() {
			diags = append(diags, other.Diagnostics...)
		}
	}
	return own.Topology, diags.Sorted()
}
