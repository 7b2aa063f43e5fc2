package checkpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// schemaOf gives component c one state, s. The text is its type, after its key's
// fields and "=>" if it is keyed. Each further part, after ";", declares a type:
// "struct A x int8 y bool", "enum E a b" or "custom C pkg.T". A field "x<w" is x, which was w.
// A struct with a dot in its name is one of Go's.
func schemaOf(text string) Schema {
	fields := func(words []string) (list []Field) {
		for i := 0; i < len(words); i += 2 {
			name, was, _ := strings.Cut(words[i], "<")
			list = append(list, Field{Name: name, Type: words[i+1], Was: was})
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
			t.Fields, t.IsGo = fields(words[2:]), strings.Contains(t.Name, ".")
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
	m, err := c.Migration(to, drop)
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
		"nested":          {".O; struct O a .A s string b .A" + a, ".O; struct O a .A s string b .A z bool" + grownA, "1\x02hi2", "1\x00\x00\x02hi2\x00\x00\x00"},
		"in lists":        {"[][].A" + a, "[][].A" + grownA, "\x04\x0312\x00\x01", "\x04\x031\x00\x002\x00\x00\x00\x01"},
		"in a map":        {"map[string].A" + a, "map[string].A" + grownA, "\x03\x001\x01k2", "\x03\x001\x00\x00\x01k2\x00\x00"},
		"in optionals":    {"[]*.A" + a, "[]*.A" + grownA, "\x03\x00\x011", "\x03\x00\x011\x00\x00"},
		"in a key":        {"k .A n int8 => int8" + a, "k .A n int8 => int8" + grownA, "123456", "1\x00\x00234\x00\x0056"},
		"in keyed state":  {"k int8 => .A" + a, "k int8 => .A" + grownA, "1234", "12\x00\x0034\x00\x00"},
		"empty struct":    {".N; struct N", ".N; struct N x int16", "", "\x00\x00"},
		"padded list":     {"[].N; struct N", "[].N; struct N x int16", "\x03\x00\x00", "\x03\x00\x00\x00\x00"},
		"padded deeper":   {"[].O; struct O n .N; struct N", "[].O; struct O n .N; struct N x int8", "\x03\x00\x00", "\x03\x00\x00"},
		"empty optional":  {"[]*.N; struct N", "[]*.N; struct N x int8", "\x03\x01\x00", "\x03\x01\x00\x00"},
		"in the middle":   {".A; struct A x int8 y string", ".A; struct A y string n bool x int8", "1\x01a", "\x01a\x001"},
		"was":             {".A" + a, ".A; struct A n bool y<x int8", "1", "\x001"},
		"was, and reused": {".A" + a, ".A; struct A x int8 y<x int8", "1", "\x001"},
		"was, of old":     {".A; struct A x int8 y int8", ".A; struct A x<y int8 y<x int8", "12", "12"},
		"wider key":       {"k int8 n uint8 => int8", "k int16 n int16 => int8", "\xfe\xfe1ab2", "\xfe\xff\xfe\x001a\x00b\x002"},
		"was in a key":    {"k .A => int8" + a, "k .A => int8; struct A y<x int16", "1234", "1\x0023\x004"},
		"member in a key": {"k .E => .N; enum E a; struct N", "k .E => .N; enum E a b; struct N", "12345678", "12345678"},
		"optional":        {"[].N; struct N", "[]*.N; struct N", "\x03\x00\x00", "\x03\x01\x01"},
		"map order":       {"map[.E]int8; enum E a b", "map[.E]int8; enum E b a", "\x04\xff\xff\xff\xffx\x00\x00\x00\x00a\x01\x00\x00\x00b", "\x04\xff\xff\xff\xffx\x00\x00\x00\x00b\x01\x00\x00\x00a"},
		"no member":       {"[].E; enum E a", "[].E; enum E z a", "\x04\x00\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00", "\x04\x01\x00\x00\x00\x01\x00\x00\x80\x02\x00\x00\x00"},
		"empty in a map":  {"map[int8].N; struct N", "map[int8].N; struct N x int8", "\x0312", "\x031\x002\x00"},

		"to a Go struct":    {".A" + a, ".m.A; struct m.A x int8", "1", "1"},
		"moved Go struct":   {"[].m.A; struct m.A a.b] int8", "[].n.B[[]int,m.C]; struct n.B[[]int,m.C] n bool a.b] int8", "\x021", "\x02\x001"},
		"declared custom":   {".uuid.UUID; custom uuid.UUID g/uuid.UUID", ".ID; custom ID g/uuid.UUID", "\x021", "\x021"},
		"array to slice":    {"k [2]uint8 => [1]int8", "k bytes => []int8", "\x03ab\x021\x03cd\x022", "\x03ab\x021\x03cd\x022"},
		"wider array":       {"[2]int8", "[2]int16", "\x0312", "\x031\x002\x00"},
		"new arrays":        {".N; struct N", ".A; struct A b [2]uint8 l [2].B e [1].N z [0]bool; struct B x [1]int16; struct N", "", "\x03\x00\x00\x03\x02\x00\x00\x02\x00\x00\x02\x00\x01"},
		"custom map key":    {"map[.C]int8; custom C p.T", "map[.C]int16; custom C p.T", "\x03\x02a1\x02b2", "\x03\x02a1\x00\x02b2\x00"},
		"reordered map key": {"map[.m.P[int]]int8; struct m.P[int] x int8 y int8", "map[.A]int8; struct A y int8 x int8", "\x0319a28b", "\x0382b91a"},
		"array map key":     {"map[[1]int16]int8", "map[[1]float32]int8", "\x03\x02\x01\x00a\x02\x02\x00b", "\x03\x02\x00\x00\x00\x40b\x02\x00\x00\x80\x3fa"},
		"float map key":     {"map[int8]int8", "map[float32]int8", "\x03\x01a\x02b", "\x03\x00\x00\x00\x40b\x00\x00\x80\x3fa"},
		"padded map":        {"map[.N].N; struct N", "map[.N].N; struct N x int8", "\x02\x00", "\x02\x00\x00"},
		"wider map key":     {"map[int8]int8", "map[int16]int8", "\x03\xffa\x01b", "\x03\xff\xffa\x01\x00b"},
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
	const (
		xy    = ".A; struct A x int8 y int8"
		all   = "; undo that change, or drop all of it with -drop-state c.s"
		order = ", but the hash of a key depends on the order, so new "
		bytes = ", but a type has other bytes once it gains or loses its own marshalling or a `with`"
	)
	for _, c := range []struct{ from, to, want string }{
		{"int64", "int32", ", at s: the type was int64, and is now int32" + all},
		{"int64", "duration", ", at s: the type was int64, and is now duration" + all},
		{"string", "bytes", ", at s: the type was string, and is now bytes" + all},
		{"[]bool", "*bool", ", at s: the type was []bool, and is now *bool" + all},
		{"*bool", "bool", ", at s: the type was *bool, and is now bool" + all},
		{"map[int8]bool", "map[uint16]bool", ", at s[key]: the type was int8, and is now uint16" + all},
		{".A; struct A", ".A; enum A", ", at s: the type was struct A, and is now enum A" + all},
		{".C; custom C p.T", "*.C; custom C p.U", ", at s: the Go type of C was p.T, and is now p.U" + all},
		{"int64", ".C; custom C p.T", ", at s: the type was int64, and is now C" + bytes + all},
		{".C; custom C p.T", "bytes", ", at s: the type was C, and is now bytes" + bytes + all},
		{".p.T; struct p.T", ".p.T; custom p.T p.T", ", at s: the type was struct p.T, and is now custom p.T" + bytes + all},
		{"[2]int8", "[3]int8", ", at s: the type was [2]int8, and is now [3]int8, which needs exactly 3 elements" + all},
		{"bytes", "[16]uint8", ", at s: the type was bytes, and is now [16]uint8, which needs exactly 16 elements" + all},
		{"map[.A]bool; struct A x int8 y int8", "map[.A]bool; struct A x int8", ", at s[key]: field y of A was removed or renamed; put it back, or drop all of it with -drop-state c.s"},
		{xy, ".m.A; struct m.A x int8 z int8", ", at s: field y of A was removed or renamed; if it is now z, give that the tag `json:\"y\"`, or drop just that with -drop-state c.s.y"},
		{"int8", "k int8 => int8", ": it was not keyed, and now is" + all},
		{"k int8 => int8", "int8", ": it was keyed, and no longer is" + all},

		{"a int8 => bool", "a int8 b int8 => bool", ": its key was (a), and is now (a, b)" + all},
		{"a int8 b int8 => bool", "b int8 a int8 => bool", ": its key was (a, b), and is now (b, a)" + all},
		{"a int8 => bool", "a string => bool", ", at key a: the type was int8, and is now string" + all},
		{"a int8 => bool", "a float64 => bool", ", at key a: the type was int8, and is now float64, but a key may only widen its integers" + all},
		{"a int8 => bool", "a *int8 => bool", ", at key a: the type was int8, and is now *int8, but a key may only widen its integers" + all},
		{"k .A => " + xy, "k .A => .A; struct A x int8 n bool y int8", ", at key k: field y of A moved from position 2 to 3" + order + "fields go at the end" + all},
		{"k [].E => bool; enum E a", "k [].E => bool; enum E z a", ", at key k[]: member a of E moved from position 1 to 2" + order + "members go at the end" + all},
		{"k .E => bool; enum E a b", "k .E => bool; enum E b", ", at key k: member a of E was removed or renamed; put it back, or drop all of it with -drop-state c.s"},

		{xy, ".A; struct A y int8", ", at s: field x of A was removed or renamed; put it back, or drop just that with -drop-state c.s.x"},
		{xy, ".A; struct A x int8 z int8", ", at s: field y of A was removed or renamed; if it is now z, give that `was y`, or drop just that with -drop-state c.s.y"},
		{xy, ".A; struct A x int8 z int8 w int8", ", at s: field y of A was removed or renamed; if it has a new name, give that `was y`, or drop just that with -drop-state c.s.y"},
		{xy, ".A; struct A y<x int8", ", at s: field x of A was removed or renamed; put it back, or drop just that with -drop-state c.s.x"},
		{"[]*" + xy, "[]*.A; struct A x int8 z<y []bool", ", at s[].z: the type was int8, and is now []bool; undo that change, or drop just that with -drop-state c.s.z"},
		{"map[.E]bool; enum E a", "map[.E]bool; enum E b", ", at s[key]: member a of E was removed or renamed; put it back, or drop just that with -drop-state c.s.a"},
	} {
		err := holding(schemaOf(c.from), "").migrate(schemaOf(c.to))
		if want := "state s of c" + c.want; err == nil || err.Error() != want {
			t.Errorf("from %q to %q:\n got %v\nwant %s", c.from, c.to, err, want)
		}
	}
}

func TestANumberWidensOnlyWhereEveryValueFits(t *testing.T) {
	wider := map[string]string{
		"int8": "int16 int32 int64 float32 float64", "int16": "int32 int64 float32 float64", "int32": "int64 float64", "int64": "",
		"uint8": "uint16 uint32 uint64 int16 int32 int64 float32 float64", "uint16": "uint32 uint64 int32 int64 float32 float64",
		"uint32": "uint64 int64 float64", "uint64": "", "float32": "float64", "float64": "",
	}
	for from, allowed := range wider {
		for to := range wider {
			_, err := holding(schemaOf(from), "").Migration(schemaOf(to), nil)
			if want := from == to || slices.Contains(strings.Fields(allowed), to); want != (err == nil) {
				t.Errorf("from %s to %s: %v", from, to, err)
			}
		}
	}
}

func TestTheNarrowestNameDecidesWhatIsDropped(t *testing.T) {
	from, to := schemaOf(".O; struct O a .A b .A n int8; struct A x int8 y int8"), schemaOf(".O; struct O c<a .A b .A n int8; struct A y int8")
	for drop, want := range map[string]string{
		"c.s.c.x":           "245",
		"c.s.b.x":           "245", // a field goes wherever the state has its struct
		"c.s.c.x c.s c.s.n": "245",
		"c.s.c c.s.b":       "\x00\x005",
		"c.s":               "",
		"c":                 "",
	} {
		c := holding(from, "12345")
		must(t, c.migrate(to, strings.Fields(drop)...))
		got := ""
		for _, s := range c.Sections {
			got += string(s.Data)
		}
		if got != want {
			t.Errorf("with %s, %q is left, want %q", drop, got, want)
		}
	}
	wantError(t, holding(from, "12345").migrate(to, "c.s.c"), "-drop-state c.s.b.x")
	wantError(t, holding(from, "12345").migrate(to, "c.s.a.x", "c.s.", "c.", "c.s.c.xy"), "-drop-state c.s.c.x")
}

func TestADropNeitherShortensAnArrayNorMergesKeys(t *testing.T) {
	c := holding(schemaOf("[2].E; enum E a b c"), "\x03\x01\x00\x00\x00\x02\x00\x00\x00")
	must(t, c.migrate(schemaOf("[2].E; enum E a c"), "c.s.b"))
	if got := string(c.Sections[0].Data); got != "\x03\x00\x00\x00\x00\x01\x00\x00\x00" {
		t.Errorf("got %q", got)
	}
	const both = ".O; struct O a .A m map[.A]bool; struct A x int8"
	wantError(t, holding(schemaOf(both+" y int8"), "12\x00").migrate(schemaOf(both), "c.s.a.y", "c.s.m.y"), "at s.m[key]", "-drop-state c.s.m")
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

	c = holding(schemaOf(tower), "\x001")
	must(t, c.migrate(schemaOf(strings.NewReplacer("a .T", "b .T", "b .T", "a .T", "x int8", "x int16").Replace(tower))))
	if got := string(c.Sections[0].Data); got != "\x001\x00" {
		t.Errorf("with every struct reordered, got %q", got)
	}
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
		"[-1]bool":                             "unknown type",
		"[2147483648]bool":                     "unknown type",
		"map[[2]bool":                          "unknown type",
		"map[bytes]bool":                       "cannot be the key",
		"map[time]bool":                        "cannot be the key",
		".A; struct A a []*.A":                 "contains itself",
		".A; struct A; enum A":                 "twice",
		strings.Repeat("*", maxDepth) + "bool": "nested",
	} {
		wantError(t, Commit(t.Context(), nil, Manifest{Schema: schemaOf(text)}), want)
	}
}
