package gotypes

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/topoc-dev/topoc/dsl"
)

// A binder reads Go types for one topology, or for the shared files. It reads each once.
type binder struct {
	*scope
	outer *binder // of the shared files

	declared typeutil.Map    // of *declaration: the one that a nested type stands for
	nested   typeutil.Map    // of *dsl.Type: the undeclared structs and leaves
	layouts  typeutil.Map    // of *layout
	reading  typeutil.Map    // of bool: the types that lead to the one that is being read
	names    map[string]bool // those that are taken, in the model and in Go

	root  *declaration // that is being read
	path  []*types.Var // from root to the field that is being read
	held  []*dsl.Type
	diags dsl.Diagnostics
}

// A declaration is a type of a source, with its Go type.
type declaration struct {
	*dsl.Type
	goType goType
	// read completes Type, and is nil once that has begun.
	read func()
}

// Bind implements [dsl.GoCode].
func (b *binder) Bind(declared []*dsl.Type) dsl.Binding {
	inner := &binder{scope: b.scope, outer: b, names: map[string]bool{}}
	maps.Copy(inner.names, b.names)
	inner.readAll(declared)
	if b.err != nil {
		inner.diags = inner.diags[:min(len(inner.diags), 1)] // the rest say the same
	}
	return dsl.Binding{Inner: inner, Held: inner.held, Diagnostics: inner.diags}
}

func (b *binder) readAll(declared []*dsl.Type) {
	var all []*declaration
	// Of two declarations of one Go type, a `type` is preferred, and else the first.
	var customs, others []*dsl.Type
	for _, t := range declared {
		if t.Kind == dsl.KindCustom {
			customs = append(customs, t)
		} else {
			others = append(others, t)
		}
	}
	for _, t := range slices.Concat(customs, others) {
		if d := b.declare(t); d != nil {
			if all = append(all, d); b.declared.At(d.goType.full()) == nil {
				b.declared.Set(d.goType.full(), d)
			}
		}
	}
	for _, d := range all {
		if d.read != nil {
			b.root = d
			b.complete(d)
		}
	}
}

// declare returns nil for a type that no Go type can hold.
func (b *binder) declare(t *dsl.Type) *declaration {
	var named dsl.Named
	switch {
	case t.Kind == dsl.KindCustom:
		return b.declareCustom(t)
	case t.Kind == dsl.KindEnum:
		named = t.Enum.Named
	case t.Struct.GoType != nil:
		b.names[t.Struct.GoName] = true
		return b.declareStruct(t)
	default:
		named = t.Struct.Named
	}
	b.names[named.GoName] = true
	if base := b.generated(named.GoName); base != nil {
		return &declaration{Type: t, goType: goType{base: base}}
	}
	return nil
}

func (b *binder) complete(d *declaration) {
	read := d.read
	d.read = nil
	b.reading.Set(d.goType.full(), true)
	read()
	b.reading.Delete(d.goType.full())
	d.Keyable = b.isKeyable(d.Type)
}

// declarationOf returns nil for a Go type that no source in sight declares.
func (b *binder) declarationOf(t types.Type) *declaration {
	for ; b != nil; b = b.outer {
		if d, ok := b.declared.At(t).(*declaration); ok {
			return d
		}
	}
	return nil
}

// accept keeps the diagnostics, and reports whether there were none.
func (b *binder) accept(diags dsl.Diagnostics) bool {
	b.diags = append(b.diags, diags...)
	return len(diags) == 0
}
