package record

import "reflect"

// A Tree gives typed access to every part of T, for a store whose columns have types,
// such as a database or Parquet. It is safe for concurrent use.
type Tree[T any] struct {
	// Root describes T, which is a struct.
	Root Node
}

// A Node describes a field, a list's elements, or a map's keys or values.
type Node struct {
	Name     string // of a field, as declared
	Kind     Kind
	Bits     int  // the size of a number's type; 0 for other kinds
	Optional bool // only then can the value be nil
	// Children has a struct's fields, a list's element, or a map's key and value.
	Children []Node

	shape *shape // inside any optionals
}

// A Kind says which methods of a [Value] suit a node. AppendText and SetText suit all.
type Kind string

// The kinds. More may be added.
const (
	KindBool     Kind = "bool"     // Bool, SetBool
	KindInt      Kind = "int"      // Int; SetInt, SetUint, SetFloat
	KindUint     Kind = "uint"     // Uint; the same setters
	KindFloat    Kind = "float"    // Float; the same setters
	KindTime     Kind = "time"     // Time, SetTime
	KindDuration Kind = "duration" // Int and SetInt, in nanoseconds
	KindString   Kind = "string"
	KindBytes    Kind = "bytes"
	KindText     Kind = "text"   // an enum's member, or a custom type's MarshalText
	KindJSON     Kind = "json"   // a custom type's MarshalJSON, or a struct without fields
	KindList     Kind = "list"   // Len, Index, Append
	KindMap      Kind = "map"    // Len, Entries, Put
	KindStruct   Kind = "struct" // Field
)

var scalarKinds = [...]Kind{
	kindBool: KindBool, kindInt: KindInt, kindUint: KindUint, kindFloat: KindFloat, kindTime: KindTime,
	kindDuration: KindDuration, kindString: KindString, kindBytes: KindBytes, kindText: KindText,
}

// NewTree fails if the options do not suit T, or a field of T has no text form.
func NewTree[T any](o Options) (*Tree[T], error) {
	rows, err := NewRows[T](o)
	if err != nil {
		return nil, err
	}
	return &Tree[T]{rows.shape.node()}, nil
}

// Value returns the whole of *t, which [Tree.Root] describes.
func (tree *Tree[T]) Value(t *T) Value {
	return Value{tree.Root.shape, reflect.ValueOf(t).Elem()}
}

func (s *shape) node() Node {
	n := Node{Kind: KindJSON, Optional: s.kind == kindOptional, shape: s.innermost()}
	if s = n.shape; s.isScalar() {
		n.Kind = scalarKinds[s.kind]
	}
	switch s.kind {
	case kindInt, kindUint, kindFloat:
		n.Bits = s.typ.Bits()
	case kindList:
		n.Kind, n.Children = KindList, []Node{s.elem.node()}
	case kindMap:
		n.Kind, n.Children = KindMap, []Node{s.key.node(), s.elem.node()}
	}
	for _, f := range s.fields {
		child := f.node()
		child.Name = f.name
		n.Kind, n.Children = KindStruct, append(n.Children, child)
	}
	return n
}

// Find returns the index of the struct's field that a column's name stands for, or -1.
func (n Node) Find(column string) int { return n.shape.names.find(column) }

// Match returns, for each of a struct's fields, the index of its column, or -1 if it has
// none and may be missing. The rules and the errors are those of [Rows.SetHeader].
func (n Node) Match(columns []string) ([]int, error) {
	rows := Rows[struct{}]{shape: n.shape, options: *n.shape.options}
	if err := rows.SetHeader(columns); err != nil {
		return nil, err
	}
	indexes := make([]int, len(rows.plan))
	for i, p := range rows.plan {
		if indexes[i] = p.cell; p.cell == noCell {
			indexes[i] = unknown
		}
	}
	return indexes, nil
}
