package dsl

import (
	"slices"

	"github.com/topoc-dev/topoc/parser"
)

// MaxSourceSize is the largest source that is accepted, in bytes.
const MaxSourceSize = parser.MaxSourceSize

// A Checked is what was found in one source of a folder.
type Checked struct {
	// Topology or Shared is set, unless this source or a shared one has errors, or
	// names a Go struct and is checked without the Go code.
	Topology *Topology
	Shared   *Declarations
	// Declared has the source's types even then, which say what Go code to load.
	// A faulty field is missing, or has a type of no kind.
	Declared *Declarations
	// Results has the streams that its windows and joins declare even then, for
	// an editor. A faulty field is missing, or has a type of no kind.
	Results []*Struct
	// Diagnostics are those in this source, in order.
	Diagnostics Diagnostics
}

// IsShared reports whether a source holds declarations for all the topologies
// of its folder, be they right or wrong.
func IsShared(src Source) bool { return parser.IsShared(src.Data) }

// CheckFolder is [CheckFolderWith] no Go code. It takes every `type` to marshal itself
// unless it has a serializer, and reports nothing that depends on a Go struct's fields.
func CheckFolder(sources []Source) []Checked { return CheckFolderWith(sources, nil) }

// CheckFolderWith checks the sources of one folder, and gives a result for each.
// Clashes between two topologies are left to [CheckPackage].
func CheckFolderWith(sources []Source, code GoCode) []Checked {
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
		common := checkShared(shared, code)
		for _, c := range topologies {
			c.checkTopology(common)
		}
	}
	if len(topologies) > 0 && !slices.ContainsFunc(all, (*checker).isUnfinished) {
		for _, c := range shared {
			c.warnUnused()
			c.warnLooseMapKeys()
		}
	}

	sharedFailed := slices.ContainsFunc(shared, (*checker).failed)
	results := make([]Checked, len(all))
	for i, c := range all {
		results[i] = Checked{Declared: &c.top.Declarations, Results: c.results(), Diagnostics: c.diags.Sorted()}
		switch {
		case sharedFailed, c.isUnfinished():
		case c.shared:
			results[i].Shared = &c.top.Declarations
		default:
			results[i].Topology = c.top
		}
	}
	return results
}

func (c *checker) isUnfinished() bool { return c.failed() || c.typeSpace != nil && c.lacksGoCode }

// Check checks one topology without Go code, given the shared sources of its folder. It returns
// the errors of them all and no topology, or the topology and its warnings.
// Diagnostics are in source order.
func Check(src Source, shared ...Source) (*Topology, Diagnostics) {
	return CheckWith(nil, src, shared...)
}

// CheckWith is [Check] with the Go code.
func CheckWith(code GoCode, src Source, shared ...Source) (*Topology, Diagnostics) {
	results := CheckFolderWith(append(slices.Clip(shared), src), code)
	own := results[len(shared)]
	diags, start := own.Diagnostics, Span{Path: src.Path, Line: 1, Column: 1}
	if own.Shared != nil {
		diags = Diagnostics{{
			Span:    start,
			Message: "this file holds shared declarations, and no topology",
			Hint:    `name a file that starts with a "topology" line`,
		}}
	}
	for _, other := range results[:len(shared)] {
		if other.Diagnostics.HasErrors() {
			diags = append(diags, other.Diagnostics...)
		}
	}
	if own.Topology == nil && !diags.HasErrors() {
		diags = Diagnostics{{Span: start, Message: "this topology has a Go struct, so it cannot be checked without the Go code"}}
	}
	return own.Topology, diags.Sorted()
}
