package plan

import (
	"fmt"
	"slices"
)

// A Type describes a [Value], and what the drawer may do with it. Fields share a
// *Type if they have the same values, so that a join on them finds partners.
type Type struct {
	Name    string // in the source
	Form    Form
	Members []Member // of a struct
	Elem    *Type    // of an optional
	// Variety is about how many values are common. A key needs more than 0.
	Variety int
	Use     Use
}

// A Member is a field of a struct.
type Member struct {
	Name string
	Type *Type
}

// A Use says which aggregates take a type. Each takes those of the one before.
type Use int

// The uses.
const (
	Counted Use = iota // by distinct
	Ranked             // by min, max, top and bottom
	Summed             // by sum and, unless it is a decimal, avg: no sum of it overflows or rounds
)

func optionalOf(t *Type) *Type {
	return &Type{Name: "*" + t.Name, Form: Composite, Elem: t, Variety: t.Variety}
}

func listOf(t *Type) *Type { return &Type{Name: "[]" + t.Name, Form: Composite} }

func structOf(name string, members ...Member) *Type {
	return &Type{Name: name, Form: Composite, Members: members}
}

func (t *Type) withVariety(variety int) *Type {
	t.Variety = variety
	return t
}

func (t *Type) body() string {
	return fmt.Sprintf("{ %s }", join(t.Members, func(m Member) string { return m.Name + " " + m.Type.Name }))
}

// A Path leads to a value in a tuple.
type Path struct {
	Name string
	Type *Type
	// Optional says that it passes through an optional, perhaps as its last step.
	Optional bool
	steps    []int
}

// In returns the path's value in a tuple, or false if it meets a nil.
func (p Path) In(v Value) (Value, bool) {
	for _, step := range p.steps {
		if len(v.Items) == 0 {
			return Value{}, false
		}
		v = v.Items[step]
	}
	return v, true
}

// paths returns those in a struct that are wanted.
func (t *Type) paths(wanted func(Path) bool) []Path {
	return slices.DeleteFunc(Path{Type: t}.below(), func(p Path) bool { return !wanted(p) })
}

func (t *Type) path(name string) Path {
	return t.paths(func(p Path) bool { return p.Name == name })[0]
}

func (p Path) below() (paths []Path) {
	add := func(step int, next Path) {
		next.steps = append(slices.Clip(p.steps), step)
		paths = append(append(paths, next), next.below()...)
	}
	if p.Type.Elem != nil {
		add(0, Path{Name: p.Name, Type: p.Type.Elem, Optional: true})
	}
	for i, m := range p.Type.Members {
		if p.Name != "" {
			m.Name = p.Name + "." + m.Name
		}
		add(i, Path{Name: m.Name, Type: m.Type, Optional: p.Optional})
	}
	return paths
}
