package topoimpl

import (
	"fmt"
	"reflect"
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
func FlatType[T any]() Declaration {
	if t := reflect.TypeFor[T](); holdsPointer(t) {
		return changedType{fmt.Errorf("the Go type %s has gained a pointer", t)}
	}
	return changedType{}
}

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointer(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsPointer(f.Type) {
				return true
			}
		}
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.UnsafePointer:
		return true
	}
	return false
}

// A GoField is a field of a user's struct, as topoc saw it.
type GoField struct {
	Name string
	Tag  reflect.StructTag
	// Fields is nil unless the field is a struct that generated code cannot name.
	Fields []GoField
}

// GoFields declares the fields of a struct that has private names, which keep
// the compiler from noticing a new tag, or a new field in what was padding.
func GoFields[T any](fields []GoField) Declaration {
	return changedType{compareFields(reflect.TypeFor[T](), fields)}
}

func compareFields(t reflect.Type, want []GoField) error {
	if t.Kind() != reflect.Struct || t.NumField() != len(want) {
		return fmt.Errorf("the Go type %s has gained or lost a field", t)
	}
	for i, w := range want {
		f := t.Field(i)
		if f.Name != w.Name || f.Tag != w.Tag {
			return fmt.Errorf("the field %s of the Go type %s has changed", w.Name, t)
		}
		if w.Fields != nil {
			if err := compareFields(f.Type, w.Fields); err != nil {
				return err
			}
		}
	}
	return nil
}
