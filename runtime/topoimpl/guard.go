package topoimpl

import (
	"fmt"
	"reflect"
	"slices"
)

// RunGoGenerate is never called. Generated code uses its result in a way that compiles
// only while T is as topoc saw it. The compiler's error then prints the name.
func RunGoGenerate[T any]() (zero T) { return zero }

// RunGoGenerateUnlessComparable is like [RunGoGenerate], for a T that may gain no slice or map.
func RunGoGenerateUnlessComparable[T comparable]() {}

// A changedType keeps a topology from starting, if it has an error.
type changedType struct{ err error }

func (c changedType) declare(g *graph) {
	if c.err != nil {
		g.err = fmt.Errorf("%w since the topology's code was generated; run go generate", c.err)
	}
}

// FlatType declares that T is copied by assignment, and so may hold no pointer but strings.
func FlatType[T any]() Declaration { return changedType{checkFlat(reflect.TypeFor[T]())} }

func checkFlat(t reflect.Type) error {
	if holdsPointer(t) {
		return fmt.Errorf("the Go type %s has gained a pointer", t)
	}
	return nil
}

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.UnsafePointer:
		return true
	}
	return slices.ContainsFunc(partsOf(t), func(part reflect.StructField) bool { return holdsPointer(part.Type) })
}

// A GoPart is a field of a user's type as topoc saw it, or with no name, its key or its element.
type GoPart struct {
	Name string
	Tag  reflect.StructTag
	// These are for a part whose type generated code cannot name, and so cannot declare on its own.
	Parts  []GoPart
	IsFlat bool
}

// GoParts declares the parts of a type that has private names, which keep the
// compiler from noticing a new tag, or a new field in what was padding.
func GoParts[T any](parts []GoPart) Declaration {
	return changedType{checkParts(reflect.TypeFor[T](), parts)}
}

func checkParts(t reflect.Type, want []GoPart) (err error) {
	parts := partsOf(t)
	if len(parts) != len(want) {
		return fmt.Errorf("the Go type %s has gained or lost a field", t)
	}
	for i := 0; i < len(want) && err == nil; i++ {
		switch now, was := parts[i], want[i]; {
		case now.Name != was.Name || now.Tag != was.Tag:
			err = fmt.Errorf("the field %s of the Go type %s has changed", was.Name, t)
		case was.IsFlat:
			err = checkFlat(now.Type)
		case was.Parts != nil:
			err = checkParts(now.Type, was.Parts)
		}
	}
	return err
}

func partsOf(t reflect.Type) []reflect.StructField {
	switch t.Kind() {
	case reflect.Struct:
		return slices.Collect(t.Fields())
	case reflect.Map:
		return []reflect.StructField{{Type: t.Key()}, {Type: t.Elem()}}
	case reflect.Array, reflect.Pointer, reflect.Slice:
		return []reflect.StructField{{Type: t.Elem()}}
	}
	return nil
}
