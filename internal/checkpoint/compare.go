package checkpoint

import (
	"fmt"
	"slices"
	"strings"
)

// A method is how a [conversion] gets from one type to the other.
type method uint8

const (
	byCopying    method = iota
	byWidening          // a number
	byWrapping          // T in *T
	byFields            // of a struct
	byMembers           // of an enum
	byElements          // of a list, a map or an optional
	byRounding          // a window's sum of integers to one of floats
	byRelabeling        // an origin, which names components
)

// A conversion turns values of one type into those of another. Those of structs
// and enums are shared by every place in a state that has the same two types.
type conversion struct {
	from, to *Type
	method   method
	// refusals say why it cannot, whatever becomes of its parts.
	refusals []string

	// key is for a map, and elem for a container or for what is wrapped.
	key, elem *conversion
	// The fields or members, and a conversion for each stored field that has a counterpart.
	matching
	fields []*conversion
	// fills has the bytes of those new fields that do not start as zero.
	fills map[int][]byte
	// isRigid says that no field or member can be dropped on its own.
	isRigid bool
	// named has the flag's name for each stored field or member that -drop-state names.
	named map[int]string

	// These hold for all that is inside too, and are known once it is settled.
	isSettled bool
	fails     bool
	rewrites  bool // the bytes change
	differs   bool // there is something to report
}

// A comparison finds the conversions for the key or the value of one state.
type comparison struct {
	// isKey allows only what keeps the hash, and new fields at the end of a struct.
	isKey bool
	// relabels says that some component has a new name.
	relabels bool
	// isRigid allows no field or member to be dropped, which could make two keys one.
	isRigid bool
	// mapKeys is the rigid comparison for the structs and arrays that are keys of maps.
	mapKeys *comparison
	// done keeps the work linear when many fields share a type.
	done map[[2]*Type]*conversion
}

func newComparison(isKey, relabels bool) *comparison {
	return &comparison{isKey: isKey, isRigid: isKey, relabels: relabels, done: map[[2]*Type]*conversion{}}
}

func (v *conversion) refuse(format string, args ...any) {
	v.refusals = append(v.refusals, fmt.Sprintf(format, args...))
}

func (c *comparison) types(from, to *Type) *conversion {
	if earlier, ok := c.done[[2]*Type{from, to}]; ok {
		return earlier
	}
	v := &conversion{from: from, to: to, isRigid: c.isRigid}
	switch {
	case widens(from, to) && (!c.isKey || to.Kind != Float):
		v.method = byWidening
	case from.Kind != Optional && to.Kind == Optional && !c.isKey:
		if elem := c.types(from, to.Elem); elem.refusals == nil || from.Kind == Custom {
			v.method, v.elem = byWrapping, elem
		} else {
			v.refuse("%s", retyped(from, to))
		}
	case c.isKey && (widens(from, to) || from.Kind != Optional && to.Kind == Optional):
		v.refuse("%s, but a key may only widen its integers", retyped(from, to))
	case from.Kind != to.Kind || from.Kind != Struct && from.Size != to.Size:
		v.refuse("%s", retyped(from, to))
	case to.isArray && (!from.isArray || from.length != to.length):
		v.refuse("%s, which needs exactly %d elements", retyped(from, to), to.length)
	case from.Kind == Struct:
		c.done[[2]*Type{from, to}] = v
		c.structs(v)
	case from.Kind == Enum:
		c.done[[2]*Type{from, to}] = v
		v.method, v.matching = byMembers, match(from.Members, mapped(to.Members, func(name string) alias { return alias{name: name} }))
		c.checkOrder(v, "member", from.Members)
	case from.Kind == Custom && from.goType != to.goType:
		v.refuse("the Go type of %s was %s, and is now %s", from, from.goType, to.goType)
	case from.Elem != nil:
		if v.method, v.elem = byElements, c.types(from.Elem, to.Elem); from.Kind == Map {
			v.key = c.mapKey(from.Key, to.Key)
		}
	}
	return v
}

func (c *comparison) mapKey(from, to *Type) *conversion {
	if from.Kind == Enum { // a member that is dropped takes its entry along
		return c.types(from, to)
	}
	if c.mapKeys == nil {
		c.mapKeys = newComparison(false, false)
		c.mapKeys.isRigid = true
	}
	return c.mapKeys.types(from, to)
}

// widens reports whether to is a larger type of number that has every value of from.
func widens(from, to *Type) bool {
	ranks := []TypeKind{Uint, Int, Float}
	rank := slices.Index(ranks, from.Kind)
	return rank >= 0 && slices.Index(ranks, to.Kind) >= rank && to.Size > from.Size
}

func retyped(from, to *Type) string {
	before, now := from.String(), to.String()
	if before == now {
		before, now = string(from.Kind)+" "+before, string(to.Kind)+" "+now
	}
	text := fmt.Sprintf("the type was %s, and is now %s", before, now)
	if (from.Kind == Custom) != (to.Kind == Custom) && from.Kind != Optional && to.Kind != Optional {
		text += ", but a type has other bytes once it gains or loses its own marshalling or a `with`"
	}
	return text
}

func (c *comparison) structs(v *conversion) {
	switch {
	case v.from.name == integerSum && v.to.name == floatSum:
		v.method = byRounding
	case strings.HasPrefix(v.from.name, distinctValues) && len(v.from.Fields) == len(v.to.Fields):
		c.inOrder(v)
	default:
		c.pairFields(v, matchFields(v.from, v.to))
		c.checkOrder(v, "field", fieldNames(v.from))
		if strings.HasPrefix(v.from.name, placedTuple) {
			v.isRigid = true
			c.relabel(v, slices.Index(fieldNames(v.from), "origin"))
		}
	}
}

func (c *comparison) pairFields(v *conversion, m matching) {
	v.method, v.matching, v.fields = byFields, m, make([]*conversion, len(m.now))
	for i, j := range m.now {
		if j >= 0 {
			v.fields[i] = c.types(v.from.Fields[i].Type, v.to.Fields[j].Type)
		}
	}
}

// inOrder pairs the fields of two structs that have equally many, whatever their names.
func (c *comparison) inOrder(v *conversion) {
	positions := make([]int, len(v.from.Fields))
	for i := range positions {
		positions[i] = i
	}
	v.isRigid = true
	c.pairFields(v, matching{now: positions, stored: positions})
}

// relabel is for a field that holds an origin.
func (c *comparison) relabel(v *conversion, field int) {
	if !c.relabels || field < 0 {
		return
	}
	origin := v.fields[field]
	if origin != nil && origin.method == byElements {
		origin = origin.elem
	}
	if origin != nil && origin.method == byCopying && origin.from.Kind == String {
		origin.method = byRelabeling
	}
}

// checkOrder holds the fields or members of a type in a key to their places.
func (c *comparison) checkOrder(v *conversion, what string, names []string) {
	if !c.isKey {
		return
	}
	removed := 0 // the gap that one leaves is no reason to blame those after it
	for i, j := range v.now {
		if j < 0 {
			removed++
		} else if j > i || j < i-removed {
			v.refuse("%s %s of %s moved from position %d to %d, but the hash of a key depends on the order, so new %ss go at the end", what, names[i], v.from, i+1, j+1, what)
		}
	}
}

// name takes note of a name from -drop-state, of which path is left here.
func (v *conversion) name(path, whole string) {
	if v == nil {
		return
	}
	v.key.name(path, whole)
	v.elem.name(path, whole)
	for i := range v.now {
		name := v.partName(i)
		if path == name && !v.isRigid {
			if v.named == nil {
				v.named = map[int]string{}
			}
			v.named[i] = whole
		} else if rest, ok := strings.CutPrefix(path, name+"."); ok && v.method == byFields {
			v.fields[i].name(rest, whole)
		}
	}
}

// partName returns today's name of a stored field or member, or its own if it is gone.
func (v *conversion) partName(i int) string {
	switch {
	case v.method == byMembers:
		return v.from.Members[i]
	case v.now[i] < 0:
		return v.from.Fields[i].Name
	}
	return v.to.Fields[v.now[i]].Name
}

// loses reports whether a stored field or member cannot be carried over.
func (v *conversion) loses(i int) bool {
	return v.now[i] < 0 || v.method == byFields && v.fields[i].fails
}

// settle follows the names from -drop-state.
func (v *conversion) settle() {
	if v.isSettled {
		return
	}
	v.isSettled, v.fails = true, len(v.refusals) > 0
	v.rewrites = slices.Contains([]method{byWidening, byWrapping, byRounding, byRelabeling}, v.method)
	v.differs = v.fails || v.rewrites || len(v.fresh) > 0 || v.becomesSlice()
	v.absorb(v.key)
	v.absorb(v.elem)
	for i, j := range v.now {
		var field *conversion
		if v.method == byFields && j >= 0 {
			field = v.fields[i]
			field.settle()
			v.differs = v.differs || v.from.Fields[i].Name != v.partName(i)
		}
		if isLost := v.loses(i); isLost || i != j {
			v.rewrites, v.differs, v.fails = true, true, v.fails || isLost && v.named[i] == ""
		}
		if !v.loses(i) {
			v.absorb(field)
		}
	}
	if v.method == byFields {
		grows := slices.ContainsFunc(v.to.Fields[min(len(v.now), len(v.stored)):], func(f TypedField) bool { return f.Type.Size > 0 })
		// Structs of empty structs can hold any number of them in no bytes.
		v.rewrites = (v.rewrites || grows) && v.from.Size+v.to.Size > 0
	}
}

func (v *conversion) becomesSlice() bool {
	return v.from.isArray && !v.to.isArray && v.from.Kind == v.to.Kind
}

func (v *conversion) absorb(inner *conversion) {
	if inner != nil {
		inner.settle()
		v.fails, v.rewrites, v.differs = v.fails || inner.fails, v.rewrites || inner.rewrites, v.differs || inner.differs
	}
}
