package checkpoint

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The model knows nothing of conversions. A datum says what a value means, whatever its
// declaration, so what must come out is the same datum in the encoding of the edited one.

type declared struct {
	kind      string // a built-in type, struct, enum, list, map or optional
	name      string
	fields    []*declaredField
	members   []string
	key, elem *declared
}

type declaredField struct {
	name, was string
	typ       *declared
}

// A datum is nil for a zero value.
type datum struct {
	number int64 // the bits, for a float
	isReal bool
	text   string // of a string, or the name of a member
	fields map[*declaredField]*datum
	keys   []*datum
	elems  []*datum
}

var widerNumbers = map[string][]string{
	"int8": {"int16", "int32", "int64", "float32", "float64"}, "int16": {"int32", "int64", "float32", "float64"}, "int32": {"int64", "float64"},
	"uint8": {"uint16", "uint32", "uint64", "int16", "int32", "int64", "float32", "float64"}, "uint16": {"uint32", "uint64", "int32", "int64", "float32", "float64"},
	"uint32": {"uint64", "int64", "float64"}, "float32": {"float64"},
}

var integers = []string{"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"}

func (d *declared) bits() int {
	n, _ := strconv.Atoi(strings.TrimLeft(d.kind, "uintfloa")) // 0 for what is no number
	return n
}

func (d *declared) String() string {
	switch d.kind {
	case "struct", "enum":
		return "." + d.name
	case "list":
		return "[]" + d.elem.String()
	case "map":
		return "map[" + d.key.String() + "]" + d.elem.String()
	case "optional":
		return "*" + d.elem.String()
	}
	return d.kind
}

// lacks reports whether v is a member that the enum no longer has.
func (d *declared) lacks(v *datum) bool {
	return d.kind == "enum" && v != nil && v.text != "" && !slices.Contains(d.members, v.text)
}

func (d *declared) integer(v *datum) int64 {
	if d.kind == "enum" && v.text != "" {
		return int64(max(slices.Index(d.members, v.text), 0))
	}
	return v.number
}

func (d *declared) encode(b []byte, v *datum) []byte {
	isNil := v == nil
	v = cmp.Or(v, new(datum))
	float := float64(v.number)
	if v.isReal {
		float = math.Float64frombits(uint64(v.number))
	}
	switch d.kind {
	case "struct":
		for _, f := range d.fields {
			b = f.typ.encode(b, v.fields[f])
		}
		return b
	case "optional":
		if isNil || d.elem.lacks(v) {
			return append(b, 0)
		}
		return d.elem.encode(append(b, 1), v)
	case "list", "map":
		if v.elems == nil {
			return append(b, 0)
		}
		return d.encodeElements(b, v)
	case "string":
		return append(binary.AppendUvarint(b, uint64(len(v.text))), v.text...)
	case "enum":
		return binary.LittleEndian.AppendUint32(b, uint32(d.integer(v)))
	case "float32":
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(float)))
	case "float64":
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(float))
	case "duration":
		return append(b, make([]byte, 8)...)
	}
	return append(b, binary.LittleEndian.AppendUint64(nil, uint64(v.number))[:d.bits()/8]...)
}

func (d *declared) encodeElements(b []byte, v *datum) []byte {
	var order []int
	for i, elem := range v.elems {
		if d.key == nil && !d.elem.lacks(elem) || d.key != nil && !d.key.lacks(v.keys[i]) {
			order = append(order, i)
		}
	}
	if d.key != nil {
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(d.key.integer(v.keys[i]), d.key.integer(v.keys[j])) })
	}
	b = binary.AppendUvarint(b, uint64(len(order)+1))
	for _, i := range order {
		start := len(b)
		if d.key != nil {
			b = d.key.encode(b, v.keys[i])
		}
		if b = d.elem.encode(b, v.elems[i]); len(b) == start {
			b = append(b, 0)
		}
	}
	return b
}

// A randomJob is a topology with one keyed state.
type randomJob struct {
	*rand.Rand
	component  Component
	state      State
	key, value *declared
	named      []*declared
	serial     int
}

func pick[T any](s *randomJob, list ...T) T { return list[s.IntN(len(list))] }

func (s *randomJob) newName() string {
	s.serial++
	return fmt.Sprint("n", s.serial)
}

func (s *randomJob) declare(d *declared) *declared {
	d.name, s.named = s.newName(), append(s.named, d)
	return d
}

func (s *randomJob) newEnum() *declared {
	return s.declare(&declared{kind: "enum", members: mapped(make([]int, 1+s.IntN(4)), func(int) string { return s.newName() })})
}

func (s *randomJob) newType(depth int) *declared {
	switch choice := s.IntN(10); {
	case depth == 0 || choice < 2:
		return &declared{kind: pick(s, pick(s, integers...), pick(s, "float32", "float64", "string"))}
	case choice == 2:
		return s.newEnum()
	case choice == 3 && len(s.named) > 0:
		return pick(s, s.named...)
	case choice == 4:
		return &declared{kind: "list", elem: s.newType(depth - 1)}
	case choice == 5 && s.IntN(2) == 0:
		return &declared{kind: "map", key: s.newEnum(), elem: s.newType(depth - 1)}
	case choice == 5:
		return &declared{kind: "map", key: &declared{kind: pick(s, integers...)}, elem: s.newType(depth - 1)}
	case choice == 6:
		return optional(s.newType(depth - 1))
	}
	return s.newStruct(s.IntN(4), depth)
}

func (s *randomJob) newStruct(fields, depth int) *declared {
	return s.declare(&declared{kind: "struct", fields: mapped(make([]int, fields), func(int) *declaredField {
		return &declaredField{name: s.newName(), typ: s.newType(depth - 1)}
	})})
}

func optional(d *declared) *declared {
	if d.kind == "optional" {
		return d
	}
	return &declared{kind: "optional", elem: d}
}

func (s *randomJob) newDatum(d *declared) *datum {
	v := new(datum)
	switch d.kind {
	case "struct":
		v.fields = map[*declaredField]*datum{}
		for _, f := range d.fields {
			v.fields[f] = s.newDatum(f.typ)
		}
	case "optional":
		return pick(s, nil, s.newDatum(d.elem))
	case "list", "map":
		v.elems = pick(s, nil, []*datum{})
		for range s.IntN(4) {
			if d.key != nil {
				key := s.newDatum(d.key)
				if slices.ContainsFunc(v.keys, func(other *datum) bool { return d.key.integer(other) == d.key.integer(key) }) {
					continue
				}
				v.keys = append(v.keys, key)
			}
			v.elems = append(v.elems, s.newDatum(d.elem))
		}
	case "string":
		v.text = strings.Repeat("x", pick(s, 0, 1, 200))
	case "enum":
		if v.number = pick[int64](s, -1, 99); s.IntN(5) > 0 {
			v.text = pick(s, d.members...)
		}
	case "float32", "float64":
		v.number, v.isReal = int64(math.Float64bits(float64(float32(pick(s, s.NormFloat64(), math.Inf(-1), 1e-40))))), true
	default:
		word, unused := pick(s, s.Uint64(), math.MaxUint64, 1<<63, 1<<63-1), 64-d.bits()
		if v.number = int64(word) >> unused; d.kind[0] == 'u' {
			v.number = int64(word >> unused)
		}
	}
	return v
}

func (s *randomJob) schema() Schema {
	state, component := s.state, s.component
	state.Type, state.Key = s.value.String(), []Field{{Name: "id", Type: s.key.String()}}
	component.States = []State{state}
	return Schema{Components: []Component{component}, Types: mapped(s.named, func(d *declared) NamedType {
		fields := mapped(d.fields, func(f *declaredField) Field { return Field{Name: f.name, Type: f.typ.String(), Was: f.was} })
		return NamedType{Name: d.name, Kind: TypeKind(d.kind), Fields: fields, Members: d.members}
	})}
}

func (s *randomJob) section(keys, values []*datum) Section {
	section := Section{Kind: Keyed, Component: s.component.Name, State: s.state.Name, Count: len(keys)}
	for i := range keys {
		section.Data = s.value.encode(s.key.encode(section.Data, keys[i]), values[i])
	}
	return section
}

// widened returns a type that d may become.
func (s *randomJob) widened(d *declared, isKey bool) *declared {
	if wider := widerNumbers[d.kind]; wider != nil && s.IntN(2) == 0 {
		if kind := pick(s, wider...); !isKey || kind[0] != 'f' {
			d = &declared{kind: kind}
		}
	}
	if d.key != nil {
		d.key = s.widened(d.key, true)
	}
	if d.elem != nil {
		if d.elem = s.widened(d.elem, false); d.kind == "optional" {
			return optional(d.elem)
		}
	}
	if !isKey && s.IntN(6) == 0 {
		return optional(d)
	}
	return d
}

// evolve makes changes that lose nothing.
func (s *randomJob) evolve() {
	rename := func(name, was *string) {
		if s.IntN(4) == 0 {
			*name, *was = s.newName(), *name
		}
	}
	rename(&s.component.Name, &s.component.Was)
	rename(&s.state.Name, &s.state.Was)
	s.key, s.value = s.widened(s.key, true), s.widened(s.value, false)
	for _, d := range s.named {
		rename(&d.name, new(string))
		for _, f := range d.fields {
			rename(&f.name, &f.was)
			f.typ = s.widened(f.typ, false)
		}
		switch choice := s.IntN(3); {
		case choice == 0 && d.kind == "enum":
			d.members = slices.Insert(d.members, s.IntN(len(d.members)+1), s.newName())
		case choice == 0:
			added := pick(s, s.newType(0), s.newEnum(), &declared{kind: "list", elem: s.newType(0)})
			d.fields = slices.Insert(d.fields, s.IntN(len(d.fields)+1), &declaredField{name: s.newName(), typ: added})
		case choice == 1:
			s.Shuffle(len(d.fields), func(i, j int) { d.fields[i], d.fields[j] = d.fields[j], d.fields[i] })
			s.Shuffle(len(d.members), func(i, j int) { d.members[i], d.members[j] = d.members[j], d.members[i] })
		}
	}
}

// lose makes a change that loses a stored field or member of d, and returns what a refusal must say.
func (s *randomJob) lose(d *declared, field *declaredField, member string) string {
	if d.kind == "enum" {
		d.members = slices.DeleteFunc(d.members, func(m string) bool { return m == member })
		return "member " + member + " of "
	}
	i, storedName := slices.Index(d.fields, field), cmp.Or(field.was, field.name)
	switch s.IntN(3) {
	case 0:
		d.fields = slices.Delete(d.fields, i, i+1)
		return "field " + storedName + " of "
	case 1:
		d.fields[i] = &declaredField{name: s.newName(), typ: field.typ}
		return "`was " + storedName + "`"
	}
	d.fields[i] = &declaredField{name: field.name, was: field.was, typ: &declared{kind: "duration"}}
	return "." + field.name + ": the type was "
}

func TestRandomChangesGiveTheValuesOfAModel(t *testing.T) {
	for seed := range uint64(2000) {
		s := &randomJob{Rand: rand.New(rand.NewPCG(seed, 0)), component: Component{Name: "c", Tasks: 1}, state: State{Name: "s"}}
		s.key, s.value = &declared{kind: pick(s, integers...)}, s.newStruct(1+s.IntN(4), 4)
		keys, values := []*datum{s.newDatum(s.key), s.newDatum(s.key)}, []*datum{s.newDatum(s.value), s.newDatum(s.value)}
		c := &Checkpoint{Manifest: Manifest{Schema: s.schema()}, Sections: []Section{s.section(keys, values)}}
		for i := range c.Schema.Types {
			c.Schema.Types[i].Members = slices.Clone(c.Schema.Types[i].Members)
		}

		var lose func() string
		if victim := pick(s, s.named...); seed%2 == 1 && len(victim.fields) > 0 {
			field := pick(s, victim.fields...)
			lose = func() string { return s.lose(victim, field, "") }
		} else if seed%2 == 1 && len(victim.members) > 0 {
			member := pick(s, victim.members...)
			lose = func() string { return s.lose(victim, nil, member) }
		}
		s.evolve()
		var drop []string
		if lose != nil {
			place := lose()
			refusal := fmt.Sprint(c.migrate(s.schema()))
			drop = suggestedNames(refusal)
			if !strings.HasPrefix(refusal, fmt.Sprintf("state %s of %s, at %[1]s", s.state.Name, s.component.Name)) || !strings.Contains(refusal, place) || len(drop) != 1 {
				t.Fatalf("seed %d: the refusal lacks its state, %q or one flag:\n%s", seed, place, refusal)
			}
		}

		want := s.section(keys, values)
		for _, start := range []string{"first", "second"} {
			if err := c.migrate(s.schema(), drop...); err != nil {
				t.Fatalf("seed %d, %s start: %v", seed, start, err)
			}
			if got := c.Sections[0]; got.StateID() != want.StateID() || string(got.Data) != string(want.Data) {
				t.Fatalf("seed %d, %s start:\n got %+v\nwant %+v", seed, start, got, want)
			}
		}
	}
}
