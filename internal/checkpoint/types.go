package checkpoint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxDepth bounds the recursion of everything that walks a type.
	maxDepth = 10_000
	// maxSize is where sizes stop growing, so that their sums cannot overflow.
	maxSize = 1<<30 - 1
)

// The kinds of [Type] besides those of a [NamedType].
const (
	Bool     TypeKind = "bool"
	Int      TypeKind = "int"
	Uint     TypeKind = "uint"
	Float    TypeKind = "float"
	String   TypeKind = "string"
	Bytes    TypeKind = "bytes"
	Time     TypeKind = "time"
	Duration TypeKind = "duration"
	List     TypeKind = "list"
	Map      TypeKind = "map"
	Optional TypeKind = "optional"
)

// A Type is a type of a [Schema] with its names resolved. None contains itself.
type Type struct {
	Kind TypeKind

	// Size is the least number of bytes that a value takes. That many zero
	// bytes are the zero value.
	Size    int
	Key     *Type // of a map
	Elem    *Type // of a list, a map or an optional
	Fields  []TypedField
	Members []string
	name    string // of a built-in or declared type
	goType  string
	isGo    bool // see [NamedType.IsGo]
	// isArray says that a list, or bytes, has exactly length elements.
	isArray bool
	length  int
	depth   int
}

// A TypedField is a resolved [Field].
type TypedField struct {
	Name, Was string
	Type      *Type
}

var builtinTypes = map[string]Type{
	"bool": {Kind: Bool, Size: 1},
	"int8": {Kind: Int, Size: 1}, "int16": {Kind: Int, Size: 2}, "int32": {Kind: Int, Size: 4}, "int64": {Kind: Int, Size: 8},
	"uint8": {Kind: Uint, Size: 1}, "uint16": {Kind: Uint, Size: 2}, "uint32": {Kind: Uint, Size: 4}, "uint64": {Kind: Uint, Size: 8},
	"float32": {Kind: Float, Size: 4}, "float64": {Kind: Float, Size: 8},
	"string": {Kind: String, Size: 1}, "bytes": {Kind: Bytes, Size: 1},
	"time": {Kind: Time, Size: 13}, "duration": {Kind: Duration, Size: 8},
}

// A StateID names a state within a topology.
type StateID struct{ Component, State string }

// StateID names the state that s belongs to.
func (s Section) StateID() StateID { return StateID{s.Component, s.State} }

// A Layout says how to read the sections of a declared state.
type Layout struct {
	Key   *Type // a struct of the key's fields; nil unless the state is keyed
	Value *Type
	State State // as declared
	// stream is the type of the tuples that a window or a join takes, if the schema describes it.
	stream *Type
}

// Resolve checks the schema, and returns the layout of each state.
func (s Schema) Resolve() (map[StateID]Layout, error) {
	r := resolver{declared: map[string]NamedType{}, resolved: map[string]*Type{}}
	for _, t := range s.Types {
		if _, ok := r.declared[t.Name]; ok {
			return nil, fmt.Errorf("the schema has type %q twice", t.Name)
		}
		r.declared[t.Name] = t
	}
	if len(s.taskCounts()) != len(s.Components) {
		return nil, fmt.Errorf("the schema of %q has a component twice", s.Topology)
	}
	layouts := map[StateID]Layout{}
	for _, c := range s.Components {
		for _, state := range c.States {
			id := StateID{c.Name, state.Name}
			if _, ok := layouts[id]; ok {
				return nil, fmt.Errorf("the schema has state %q of %q twice", state.Name, c.Name)
			}
			layout, err := r.layout(state)
			if err != nil {
				return nil, fmt.Errorf("the schema of state %q of %q: %w", state.Name, c.Name, err)
			}
			layouts[id] = layout
		}
	}
	return layouts, nil
}

func (s Schema) taskCounts() map[string]int {
	counts := map[string]int{}
	for _, c := range s.Components {
		counts[c.Name] = c.Tasks
	}
	return counts
}

var errTooDeep = fmt.Errorf("types are nested more than %d deep", maxDepth)

type resolver struct {
	declared map[string]NamedType
	resolved map[string]*Type // nil for a type that is being resolved
	depth    int
}

func (r *resolver) layout(s State) (l Layout, err error) {
	if err := s.checkKey(); err != nil {
		return l, err
	}
	if l.State = s; len(s.Key) > 0 {
		l.Key = &Type{Kind: Struct}
		if err := r.addFields(l.Key, s.Key); err != nil {
			return l, err
		}
	}
	if l.Value, err = r.resolve(s.Type); s.Role == RoleJoined {
		l.stream = l.Value
	} else if _, ok := r.declared[s.Stream]; ok && err == nil {
		l.stream, err = r.resolve("." + s.Stream)
	}
	return l, err
}

// resolve returns the same pointer for the same text.
func (r *resolver) resolve(text string) (*Type, error) {
	if t, ok := r.resolved[text]; ok {
		if t == nil {
			return nil, fmt.Errorf("type %q contains itself", text)
		}
		return t, nil
	}
	if r.depth == maxDepth {
		return nil, errTooDeep
	}
	r.resolved[text] = nil
	r.depth++
	t, err := r.parse(text)
	r.depth--
	if err != nil {
		return nil, err
	}
	// r.depth alone misses the levels that were resolved earlier.
	if t.depth >= maxDepth {
		return nil, errTooDeep
	}
	r.resolved[text] = t
	return t, nil
}

func (r *resolver) parse(text string) (*Type, error) {
	if t, ok := builtinTypes[text]; ok {
		t.name = text
		return &t, nil
	}
	if name, ok := strings.CutPrefix(text, "."); ok {
		return r.named(name)
	}
	if elem, ok := strings.CutPrefix(text, "[]"); ok {
		return r.container(List, nil, elem)
	}
	if elem, ok := strings.CutPrefix(text, "*"); ok {
		return r.container(Optional, nil, elem)
	}
	if keyText, elem, ok := cutBrackets(text, "map["); ok {
		return r.mapOf(keyText, elem)
	}
	digits, elem, ok := cutBrackets(text, "[")
	if length, err := strconv.ParseUint(digits, 10, 31); ok && err == nil {
		return r.array(int(length), elem)
	}
	return nil, fmt.Errorf("unknown type %q", text)
}

// cutBrackets splits what follows an opening at the bracket that closes it. An array, and the name
// of a generic type's instance, have brackets of their own.
func cutBrackets(text, opening string) (inside, after string, ok bool) {
	rest, ok := strings.CutPrefix(text, opening)
	for i, depth := 0, 1; ok && i < len(rest); i++ {
		switch rest[i] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return rest[:i], rest[i+1:], true
			}
		}
	}
	return "", "", false
}

func (r *resolver) mapOf(keyText, elemText string) (*Type, error) {
	key, err := r.resolve(keyText)
	if err != nil {
		return nil, err
	}
	if !key.isArray && slices.Contains([]TypeKind{Bytes, Time, List, Map, Optional}, key.Kind) {
		return nil, fmt.Errorf("%q cannot be the key of a map", keyText)
	}
	t, err := r.container(Map, key, elemText)
	if err == nil {
		t.depth = max(t.depth, key.depth+1)
	}
	return t, err
}

func (r *resolver) array(length int, elemText string) (t *Type, err error) {
	if elemText == "uint8" {
		t = &Type{Kind: Bytes, Size: 1}
	} else if t, err = r.container(List, nil, elemText); err != nil {
		return nil, err
	}
	t.isArray, t.length = true, length
	return t, nil
}

func (r *resolver) container(kind TypeKind, key *Type, elemText string) (*Type, error) {
	elem, err := r.resolve(elemText)
	if err != nil {
		return nil, err
	}
	return &Type{Kind: kind, Size: 1, Key: key, Elem: elem, depth: elem.depth + 1}, nil
}

func (r *resolver) named(name string) (*Type, error) {
	declared := r.declared[name]
	t := &Type{Kind: declared.Kind, name: name, isGo: declared.IsGo}
	switch declared.Kind {
	case Enum:
		t.Size, t.Members = 4, declared.Members
	case Custom:
		t.Size, t.goType = 1, declared.GoType
	case Struct:
		return t, r.addFields(t, declared.Fields)
	default:
		return nil, fmt.Errorf("unknown type %q", "."+name)
	}
	return t, nil
}

func (r *resolver) addFields(t *Type, fields []Field) error {
	for _, f := range fields {
		field, err := r.resolve(f.Type)
		if err != nil {
			return err
		}
		t.Fields = append(t.Fields, TypedField{f.Name, f.Was, field})
		t.Size = min(t.Size+field.Size, maxSize)
		t.depth = max(t.depth, field.depth+1)
	}
	return nil
}

// String spells the type for messages.
func (t *Type) String() string {
	switch {
	case t.isArray && t.Kind == Bytes:
		return fmt.Sprintf("[%d]uint8", t.length)
	case t.isArray:
		return fmt.Sprintf("[%d]%s", t.length, t.Elem)
	case t.Kind == List:
		return "[]" + t.Elem.String()
	case t.Kind == Optional:
		return "*" + t.Elem.String()
	case t.Kind == Map:
		return "map[" + t.Key.String() + "]" + t.Elem.String()
	}
	return t.name
}
