package gocode

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gofield"
)

// A Trait is something of the user's Go code that a type is or holds.
type Trait string

// The traits.
const (
	Struct           Trait = "a Go struct"
	Nested           Trait = "a nested Go struct"
	Embedded         Trait = "an embedded struct"
	Tagged           Trait = "a json tag"
	Skipped          Trait = `a field tagged topo:"-"`
	Array            Trait = "an array"
	Named            Trait = "a named type"
	DeclaredNamed    Trait = "a `type` with no marshalling"
	UUID             Trait = "a UUID"
	Decimal          Trait = "a decimal"
	ImmutableDecimal Trait = "an immutable decimal"
)

// Traits returns all of them.
func Traits() []Trait {
	return []Trait{Struct, Nested, Embedded, Tagged, Skipped, Array, Named, DeclaredNamed, UUID, Decimal, ImmutableDecimal}
}

// A Place is where a component has a type.
type Place string

// The places, beside those of [Aggregate].
const (
	BoltInput   Place = "a bolt's input"
	BoltKey     Place = "a bolt's key"
	State       Place = "state"
	WindowInput Place = "a window's input"
	WindowKey   Place = "a window's key"
	JoinInput   Place = "a join's input"
	JoinKey     Place = "a join's key"
)

// Aggregate is the place of what a function takes.
func Aggregate(f dsl.Function) Place { return Place(f.String()) }

// Has names the uses of some traits in a place.
func (p Place) Has(traits ...Trait) (uses []string) {
	for _, trait := range traits {
		uses = append(uses, string(trait)+" in "+string(p))
	}
	return uses
}

// InputUses names the uses in the tuples and the key of one of c's inputs.
func InputUses(c *dsl.Component, in *dsl.Input) []string {
	input, key := BoltInput, BoltKey
	switch {
	case c.Window != nil:
		input, key = WindowInput, WindowKey
	case c.Join != nil:
		input, key = JoinInput, JoinKey
	}
	uses := input.Has(traitsOf(&dsl.Type{Kind: dsl.KindStruct, Struct: in.Stream}, false)...)
	for _, path := range in.Keys {
		uses = append(uses, key.Has(traitsOf(path.Type(), true)...)...)
	}
	return uses
}

// StateUses names the uses in the states or the aggregates of c.
func StateUses(c *dsl.Component) (uses []string) {
	for _, s := range c.States {
		uses = append(uses, State.Has(traitsOf(s.Type, false)...)...)
	}
	if c.Window != nil {
		for _, a := range c.Window.Aggregates {
			for _, path := range a.Paths {
				uses = append(uses, Aggregate(a.Function).Has(traitsOf(path.Type(), true)...)...)
			}
		}
	}
	return uses
}

// Uses names all those of c.
func Uses(c *dsl.Component) []string {
	uses := StateUses(c)
	for _, in := range c.Inputs {
		uses = append(uses, InputUses(c, in)...)
	}
	return uses
}

// traitsOf is told whether t may have come from a Go type, and not from a source.
func traitsOf(t *dsl.Type, inGo bool) (traits []Trait) {
	if t == nil {
		return nil
	}
	note := func(trait Trait, has bool) {
		if has {
			traits = append(traits, trait)
		}
	}
	named, _ := t.Go.(*types.Named)
	switch t.Kind {
	case dsl.KindStruct:
		return structTraits(t.Struct)
	case dsl.KindCustom:
		name := t.Go.String()
		isDecimal := name == "github.com/shopspring/decimal.Decimal"
		note(UUID, name == "github.com/google/uuid.UUID")
		note(Decimal, isDecimal && !t.Custom.Immutable)
		note(ImmutableDecimal, isDecimal && t.Custom.Immutable)
	case dsl.KindTime, dsl.KindDuration, dsl.KindEnum:
	default:
		note(Array, t.Array)
		note(Named, named != nil)
		note(DeclaredNamed, named != nil && !inGo)
	}
	return slices.Concat(traits, traitsOf(t.Key, inGo), traitsOf(t.Elem, inGo))
}

func structTraits(s *dsl.Struct) (traits []Trait) {
	for _, field := range s.Fields {
		inner := traitsOf(field.Type, s.Go != nil)
		if traits = append(traits, inner...); s.Go != nil && slices.Contains(inner, Struct) {
			traits = append(traits, Nested)
		}
	}
	if s.Go == nil {
		return traits
	}
	if traits = append(traits, Struct); s.Partial {
		traits = append(traits, Skipped)
	}
	traits = append(traits, layoutTraits(s.Go)...)
	slices.Sort(traits)
	return slices.Compact(traits)
}

func layoutTraits(t types.Type) (traits []Trait) {
	fields := t.Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		switch {
		case gofield.JSONName(reflect.StructTag(fields.Tag(i))) != "":
			traits = append(traits, Tagged)
		case fields.Field(i).Embedded():
			traits = append(append(traits, Embedded), layoutTraits(fields.Field(i).Type())...)
		}
	}
	return traits
}
