package checkpoint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// schemaOf gives component c one state, s. The text is its type, after its key's
// fields and "=>" if it is keyed. Each further part, after ";", declares a type:
// "struct A x int8 y bool", "enum E a b" or "custom C pkg.T".
func schemaOf(text string) Schema {
	fields := func(words []string) (list []Field) {
		for i := 0; i < len(words); i += 2 {
			list = append(list, Field{Name: words[i], Type: words[i+1]})
		}
		return list
	}
	parts := strings.Split(text, ";")
	state := State{Name: "s", Type: parts[0]}
	if key, value, keyed := strings.Cut(parts[0], " => "); keyed {
		state.Key, state.Type = fields(strings.Fields(key)), value
	}
	s := Schema{Topology: "t", Components: []Component{{Name: "c", Tasks: 1, States: []State{state}}}}
	for _, part := range parts[1:] {
		words := strings.Fields(part)
		t := NamedType{Kind: TypeKind(words[0]), Name: words[1]}
		switch t.Kind {
		case Struct:
			t.Fields = fields(words[2:])
		case Enum:
			t.Members = words[2:]
		default:
			t.GoType = words[2]
		}
		s.Types = append(s.Types, t)
	}
	return s
}

// holding returns a checkpoint with one value of s, or two keys.
func holding(schema Schema, data string) *Checkpoint {
	s := Section{Kind: Value, Component: "c", State: "s", Data: []byte(data)}
	if schema.Components[0].States[0].Key != nil {
		s.Kind, s.Count = Keyed, 2
	}
	return &Checkpoint{Manifest: Manifest{Schema: schema}, Sections: []Section{s}}
}

// migrate converts every section of c, as a start does.
func (c *Checkpoint) migrate(to Schema, drop ...string) error {
	m, err := PlanMigration(c.Manifest, c.Entries(), c.Connectors(), to, drop)
	if err != nil {
		return err
	}
	var sections []Section
	for _, stored := range c.Sections {
		if s, kept, err := m.Convert(stored); err != nil {
			return err
		} else if kept {
			sections = append(sections, s)
		}
	}
	c.Schema, c.Sections = to, sections
	return nil
}

func TestAllowedChanges(t *testing.T) {
	const a, grownA = "; struct A x int8", "; struct A x int8 y int16"
	for name, c := range map[string]struct{ from, to, before, after string }{
		"nothing":          {".A" + a, ".A" + a, "1", "1"},
		"renamed type":     {".A" + a, ".B; struct B x int8", "1", "1"},
		"renamed custom":   {".C; custom C p.T", ".D; custom D p.T", "\x021", "\x021"},
		"renamed key path": {"a int8 b int8 => int8", "a int8 u.c int8 => int8", "123456", "123456"},
		"enum member":      {"map[.E].E; enum E a", "map[.F].F; enum F a b", "\x00", "\x00"},
		"empty field":      {"[].N; struct N", "[].N; struct N m .M; struct M", "\x02\x00", "\x02\x00"},
		"field":            {".A" + a, ".A" + grownA, "1", "1\x00\x00"},
		"fields of each kind": {".A" + a, ".A; struct A x int8 s string t time l []int8 o *int64 e .E c .C b .B; struct B n int16; enum E a; custom C p.T",
			"1", "1" + strings.Repeat("\x00", 23)},
		"nested":         {".O; struct O a .A s string b .A" + a, ".O; struct O a .A s string b .A z bool" + grownA, "1\x02hi2", "1\x00\x00\x02hi2\x00\x00\x00"},
		"in lists":       {"[][].A" + a, "[][].A" + grownA, "\x04\x0312\x00\x01", "\x04\x031\x00\x002\x00\x00\x00\x01"},
		"in a map":       {"map[string].A" + a, "map[string].A" + grownA, "\x03\x001\x01k2", "\x03\x001\x00\x00\x01k2\x00\x00"},
		"in optionals":   {"[]*.A" + a, "[]*.A" + grownA, "\x03\x00\x011", "\x03\x00\x011\x00\x00"},
		"in a key":       {"k .A n int8 => int8" + a, "k .A n int8 => int8" + grownA, "123456", "1\x00\x00234\x00\x0056"},
		"in keyed state": {"k int8 => .A" + a, "k int8 => .A" + grownA, "1234", "12\x00\x0034\x00\x00"},
		"empty struct":   {".N; struct N", ".N; struct N x int16", "", "\x00\x00"},
		"padded list":    {"[].N; struct N", "[].N; struct N x int16", "\x03\x00\x00", "\x03\x00\x00\x00\x00"},
		"padded deeper":  {"[].O; struct O n .N; struct N", "[].O; struct O n .N; struct N x int8", "\x03\x00\x00", "\x03\x00\x00"},
		"empty optional": {"[]*.N; struct N", "[]*.N; struct N x int8", "\x03\x01\x00", "\x03\x01\x00\x00"},
		"empty in a map": {"map[int8].N; struct N", "map[int8].N; struct N x int8", "\x0312", "\x031\x002\x00"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := holding(schemaOf(c.from), c.before)
			data := stored.Sections[0].Data
			must(t, stored.migrate(schemaOf(c.to)))
			got := stored.Sections[0].Data
			if string(got) != c.after || string(data) != c.before {
				t.Errorf("%q became %q, want %q", data, got, c.after)
			}
			if c.from == c.to && &got[0] != &data[0] {
				t.Error("unchanged state was copied")
			}
		})
	}
}

func TestEveryTypeSurvivesARewrite(t *testing.T) {
	c := &Checkpoint{Manifest: Manifest{Schema: fixtureSchema}, Sections: fixtureSections}
	must(t, c.migrate(grown(fixtureSchema)))
	want := append([]Section{}, fixtureSections...)
	// The value ends with a list of two empty structs, and a struct of one byte.
	want[2].Data = []byte(strings.TrimSuffix(string(want[2].Data), "\x00\x00\x2a") + "\x00\x00\x00\x00" + "\x2a\x00\x00" + "\x00\x00")
	want[7].Data = make([]byte, len(want[7].Data)+4)
	if diff := cmp.Diff(want, c.Sections); diff != "" {
		t.Errorf("sections (-want +got):\n%s", diff)
	}
}

func TestRefusedChanges(t *testing.T) {
	const xy = ".A; struct A x int8 y int8"
	for _, c := range []struct{ from, to, want string }{
		{"int32", "int64", ", at s: the type was int32, and is now int64"},
		{"int64", "uint64", ", at s: the type was int64, and is now uint64"},
		{"int64", "duration", ", at s: the type was int64, and is now duration"},
		{"string", "bytes", ", at s: the type was string, and is now bytes"},
		{"[]bool", "*bool", ", at s: the type was []bool, and is now *bool"},
		{"map[int8]bool", "map[int16]bool", ", at s[key]: the type was int8, and is now int16"},
		{".A; struct A", ".A; enum A", ", at s: the type was struct A, and is now enum A"},
		{"int8", "k int8 => int8", ": it was not keyed, and now is"},
		{"k int8 => int8", "int8", ": it was keyed, and no longer is"},
		{"a int8 => bool", "a int8 b int8 => bool", ": its key was (a), and is now (a, b)"},
		{"a int8 b int8 => bool", "b int8 a int8 => bool", ": its key was (a, b), and is now (b, a)"},
		{"a int8 => bool", "a string => bool", ", at key a: the type was int8, and is now string"},
		{xy, ".A; struct A x int8", ", at s: field y of A was removed or renamed"},
		{xy, ".A; struct A y int8", ", at s: field x of A was removed or renamed"},
		{xy, ".A; struct A x int8 z int8", ", at s: field y of A was removed or renamed"},
		{xy, ".A; struct A x int8 n bool y int8", ", at s: field y of A moved from position 2 to 3; keep the order, and add new fields at the end"},
		{"[]*" + xy, "[]*.A; struct A x int8 y bool", ", at s[].y: the type was int8, and is now bool"},
		{".E; enum E a b", ".E; enum E a", ", at s: member b of E was removed or renamed"},
		{".E; enum E a", ".E; enum E z a", ", at s: member a of E moved from position 1 to 2; keep the order, and add new members at the end"},
		{"map[.E]bool; enum E a", "map[.E]bool; enum E b", ", at s[key]: member a of E was removed or renamed"},
		{".C; custom C p.T", ".C; custom C p.U", ", at s: the Go type of C was p.T, and is now p.U"},
	} {
		err := holding(schemaOf(c.from), "").migrate(schemaOf(c.to))
		if want := "state s of c" + c.want; err == nil || err.Error() != want {
			t.Errorf("from %q to %q:\n got %v\nwant %s", c.from, c.to, err, want)
		}
	}
	wantError(t, holding(schemaOf(xy), "").migrate(schemaOf(".A; struct A y int8 x int8")), "field x of A moved", "field y of A moved")
	wantError(t, holding(schemaOf(".E; enum E a b"), "").migrate(schemaOf(".E; enum E b a")), "member a of E moved", "member b of E moved")
}

func TestChangesToComponents(t *testing.T) {
	value, keyed := State{Name: "v", Type: "bool"}, State{Name: "k", Type: "bool", Key: []Field{{Name: "id", Type: "int8"}}}
	from := Schema{Topology: "before", Components: []Component{{Name: "a", Tasks: 2, States: []State{value}}, {Name: "b", Tasks: 2, States: []State{keyed}}, {Name: "c", Tasks: 2, States: nil}, {Name: "d", Tasks: 1, States: nil}}}
	c := &Checkpoint{Manifest: Manifest{Schema: from}}

	err := c.migrate(Schema{Components: []Component{{Name: "a", Tasks: 3, States: []State{{Name: "v", Type: "int8"}}}}})
	want := `state v of a, at v: the type was bool, and is now int8
state v of a: it is not keyed, so the parallelism of a must stay 2, and is now 3
state k of b: it was removed or renamed`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}

	must(t, c.migrate(Schema{Topology: "after", Components: []Component{
		{Name: "a", Tasks: 2, States: []State{keyed, value}}, {Name: "b", Tasks: 5, States: []State{value, keyed}}, {Name: "c", Tasks: 1, States: nil}, {Name: "new", Tasks: 1, States: []State{value}},
	}}))
}

func TestSharedTypesAreVisitedOnce(t *testing.T) {
	// Unfolded, this holds 2²⁰⁰ structs.
	tower := ".A; struct A t .T0 l [].U0 x int8"
	for i := range 200 {
		tower += fmt.Sprintf("; struct T%d a .T%d b .T%[2]d; struct U%[1]d a .U%[2]d b .U%[2]d", i, i+1)
	}
	tower += "; struct T200; struct U200 x int8"
	c := holding(schemaOf(tower), "\x001")
	must(t, c.migrate(schemaOf(strings.Replace(tower, "x int8", "x int8 y bool", 1))))
	if got := string(c.Sections[0].Data); got != "\x001\x00" {
		t.Errorf("got %q", got)
	}
	wantError(t, c.migrate(schemaOf(strings.Replace(tower, "U200 x", "U200 z", 1))), "field x of U200")
}

func TestRewriteRefusesBadData(t *testing.T) {
	for _, data := range []string{"", "\x031", "\x0212", "\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		wantDamage(t, holding(schemaOf("[].A; struct A x int8"), data).migrate(schemaOf("[].A; struct A x int8 y time")))
	}
}

func TestBadSchemas(t *testing.T) {
	for text, want := range map[string]string{
		"int":                                  "unknown type",
		".A":                                   "unknown type",
		"map[bool":                             "unknown type",
		"map[time]bool":                        "cannot be the key",
		".A; struct A a []*.A":                 "contains itself",
		".A; struct A; enum A":                 "twice",
		strings.Repeat("*", maxDepth) + "bool": "nested",
	} {
		wantError(t, Commit(t.Context(), nil, Manifest{Schema: schemaOf(text)}), want)
	}
}
