package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// A comparison finds out whether one state can be carried over, and how.
type comparison struct {
	subject string   // what a refusal is about
	name    string   // of the state, where a path starts
	path    []string // to the place being compared
	// done keeps the work linear when many fields share a type. A problem in
	// such a type is reported at the first of them.
	done     map[[2]*Type]*conversion
	problems []error
}

func (c *comparison) refuse(format string, args ...any) {
	place := ""
	if len(c.path) > 0 {
		place = ", at " + strings.Join(c.path, "")
	}
	c.problems = append(c.problems, fmt.Errorf("%s%s: %s", c.subject, place, fmt.Sprintf(format, args...)))
}

func (c *comparison) layouts(from, to Layout) (change stateChange) {
	switch {
	case from.Key == nil && to.Key != nil:
		c.refuse("it was not keyed, and now is")
	case from.Key != nil && to.Key == nil:
		c.refuse("it was keyed, and no longer is")
	case from.Key != nil:
		change.key = c.keys(from.Key, to.Key)
	}
	change.value = c.types(c.name, from.Value, to.Value)
	return change
}

// keys lets a path be renamed, but not take the place of another.
func (c *comparison) keys(from, to *Type) *conversion {
	before, now := fieldNames(from), fieldNames(to)
	same := len(before) == len(now)
	for i := 0; same && i < len(now); i++ {
		same = before[i] == now[i] || !slices.Contains(before, now[i])
	}
	if !same {
		c.refuse("its key was (%s), and is now (%s)", strings.Join(before, ", "), strings.Join(now, ", "))
		return nil
	}
	key := &conversion{from: from, to: to}
	for i, f := range from.Fields {
		key.add(c.types("key "+f.Name, f.Type, to.Fields[i].Type))
	}
	return key
}

func (v *conversion) add(inner *conversion) {
	v.inner, v.grows = append(v.inner, inner), v.grows || inner.grows
}

// types compares the types that lie one step further along the path.
func (c *comparison) types(step string, from, to *Type) *conversion {
	c.path = append(c.path, step)
	defer func() { c.path = c.path[:len(c.path)-1] }()
	v := &conversion{from: from, to: to}
	if from.Kind != to.Kind || from.Kind != Struct && from.Size != to.Size {
		before, now := from.String(), to.String()
		if before == now {
			before, now = string(from.Kind)+" "+before, string(to.Kind)+" "+now
		}
		c.refuse("the type was %s, and is now %s", before, now)
		return v
	}
	if earlier, ok := c.done[[2]*Type{from, to}]; ok {
		return earlier
	}
	c.done[[2]*Type{from, to}] = v
	switch from.Kind {
	case Struct:
		c.structs(v)
	case Enum:
		c.names("member", from, from.Members, to.Members)
	case Custom:
		if from.goType != to.goType {
			c.refuse("the Go type of %s was %s, and is now %s", from, from.goType, to.goType)
		}
	case Map:
		c.types("[key]", from.Key, to.Key)
		v.add(c.types("[]", from.Elem, to.Elem))
	case List:
		v.add(c.types("[]", from.Elem, to.Elem))
	case Optional:
		v.add(c.types("", from.Elem, to.Elem))
	}
	return v
}

func (c *comparison) structs(v *conversion) {
	from, to := v.from.Fields, v.to.Fields
	positions := c.names("field", v.from, fieldNames(v.from), fieldNames(v.to))
	for _, f := range from {
		if i, ok := positions[f.Name]; ok {
			v.add(c.types("."+f.Name, f.Type, to[i].Type))
		}
	}
	for _, f := range to[min(len(from), len(to)):] {
		v.added = min(v.added+f.Type.Size, maxSize)
	}
	v.grows = v.grows || v.added > 0
}

// names checks that the fields or members of a type have kept their places,
// and returns the places that they have now.
func (c *comparison) names(what string, of *Type, before, now []string) map[string]int {
	positions := make(map[string]int, len(now))
	for i, name := range now {
		positions[name] = i
	}
	removed := 0 // the gap that one leaves is no reason to blame those after it
	for i, name := range before {
		if j, ok := positions[name]; !ok {
			c.refuse("%s %s of %s was removed or renamed", what, name, of)
			removed++
		} else if j > i || j < i-removed {
			c.refuse("%s %s of %s moved from position %d to %d; keep the order, and add new %ss at the end", what, name, of, i+1, j+1, what)
		}
	}
	return positions
}

func fieldNames(t *Type) []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}
