package dsl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/parser"
)

// formerNames holds what follows `was` among things whose names must differ.
// A former name may be in use again, by something that starts empty.
type formerNames struct{ claims map[string]formerClaim }

type formerClaim struct {
	by string
	at Span
}

// add gives n its former name, if the source has one that can be meant.
func (f *formerNames) add(c *checker, sort string, n *Named, was parser.Word) {
	first, isTaken := f.claims[was.Text]
	switch {
	case !was.Present():
	case was.Text == n.Name:
		c.errorf(was, "%s %s cannot be its own former name", sort, quoted(n.Name)).
			hint(`the new name comes first, and "was" gives the one that checkpoints have; if the name has not changed, leave it out`)
	case isTaken:
		c.errorf(was, "%ss %s and %s cannot both have been %s", sort, quoted(first.by), quoted(n.Name), quoted(was.Text)).
			see(first.at, "the first one is here").hint(`what is stored under a name goes to one successor; leave out "was" for the other, which then starts empty`)
	default:
		if f.claims == nil {
			f.claims = map[string]formerClaim{}
		}
		n.Was, f.claims[was.Text] = was.Text, formerClaim{n.Name, c.span(was)}
		if other := f.claims[n.Name]; other.by == was.Text {
			c.warnf(was, `%ss %s and %s cannot swap their names, since "was" has no effect where a checkpoint has both`, sort, quoted(other.by), quoted(n.Name)).
				see(other.at, "the other one is here").hint("give both new names, and swap those in a later version")
		}
	}
}

// formerly gives the path with the former name of each field that has one, or "" if none has.
func (p Path) formerly() string {
	if !slices.ContainsFunc(p, func(f *Field) bool { return f.Was != "" }) {
		return ""
	}
	var names []string
	for _, field := range p {
		names = append(names, cmp.Or(field.Was, field.Name))
	}
	return strings.Join(names, ".")
}
