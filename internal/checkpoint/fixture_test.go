package checkpoint

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// fixtureDir was written once, in format 1. Every version must read it, so if
// a test of it fails, mend the code: never write it again.
const fixtureDir = "testdata/format1"

var fixtureSchema = Schema{
	Topology: "fixture",
	Types: []NamedType{
		{Name: "Addr", Kind: Custom, GoType: "net/netip.Addr"},
		{Name: "Color", Kind: Enum, Members: []string{"red", "green"}},
		{Name: "Nothing", Kind: Struct},
		{Name: "string", Kind: Struct, Fields: []Field{{Name: "n", Type: "int8"}}},
		{Name: "All", Kind: Struct, Fields: []Field{
			{Name: "yes", Type: "bool"}, {Name: "i8", Type: "int8"}, {Name: "i16", Type: "int16"}, {Name: "i32", Type: "int32"}, {Name: "i64", Type: "int64"},
			{Name: "u8", Type: "uint8"}, {Name: "u16", Type: "uint16"}, {Name: "u32", Type: "uint32"}, {Name: "u64", Type: "uint64"},
			{Name: "f32", Type: "float32"}, {Name: "f64", Type: "[]float64"}, {Name: "text", Type: "string"}, {Name: "data", Type: "bytes"},
			{Name: "times", Type: "[]time"}, {Name: "wait", Type: "duration"}, {Name: "colors", Type: "[].Color"}, {Name: "addr", Type: ".Addr"},
			{Name: "byName", Type: "map[string]*int16"}, {Name: "byColor", Type: "map[.Color]bool"}, {Name: "nothings", Type: "[].Nothing"}, {Name: "shadow", Type: ".string"},
		}},
	},
	Components: []Component{
		{Name: "count", Tasks: 2, States: []State{
			{Name: "total", Type: "int64", Key: []Field{{Name: "word", Type: "string"}}},
			{Name: "seen", Type: "bool", Key: []Field{{Name: "user.id", Type: "int16"}, {Name: "color", Type: ".Color"}}},
		}},
		{Name: "report", Tasks: 1},
		{Name: "source", Tasks: 2, States: []State{{Name: "all", Type: ".All"}}},
	},
}

var fixtureSections = []Section{
	{Kind: Keyed, Component: "count", State: "total", Count: 2, Data: []byte("\x01b\x02\x00\x00\x00\x00\x00\x00\x00" + "\x02aa\x01\x00\x00\x00\x00\x00\x20\x00")},
	{Kind: Keyed, Component: "count", State: "total", Count: 1, Data: []byte("\x00\x07\x00\x00\x00\x00\x00\x00\x00")},
	{Kind: Value, Component: "source", State: "all", Data: []byte("\x01" + "\x80" + "\xfe\xff" + "\xfd\xff\xff\xff" + "\x00\x00\x00\x00\x00\x00\x00\x80" +
		"\xff" + "\x01\x02" + "\xff\xff\xff\xff" + "\xff\xff\xff\xff\xff\xff\xff\xff" +
		"\xcd\xcc\xcc\x3d" + // 0.1
		"\x05" + "\x00\x00\x00\x00\x00\x00\xf8\x3f" + "\x00\x00\x00\x00\x00\x00\xf8\x7f" + "\x00\x00\x00\x00\x00\x00\xf0\x7f" + "\x00\x00\x00\x00\x00\x00\xf0\xff" +
		"\x07é\"\n\x1b\xff\\" + "\x04\x00\x01\x02" +
		"\x03" + "\x00\xf7\x91\x77\x0e\x00\x00\x00\x05\x00\x00\x00\x00" + "\x00\xf7\x91\x77\x0e\x00\x00\x00\x00\x00\x00\x00\x01\xa0\x38" +
		"\x00\x2f\x68\x59\x00\x00\x00\x00" + // 1.5 s
		"\x03\x01\x00\x00\x00\x09\x00\x00\x00" + "\x05\xc0\x00\x02\x01" +
		"\x03\x01a\x00\x01b\x01\x07\x00" + "\x02\x01\x00\x00\x00\x01" + "\x03\x00\x00" + "\x2a")},
	{Kind: Connector, Component: "source", State: "file", Data: []byte(`{"offset":12}`)},
	{Kind: Ended, Component: "source"},
	// The second part.
	{Kind: Keyed, Component: "count", Task: 1, State: "total", Count: 1, Data: []byte("\x02ab\xff\xff\xff\xff\xff\xff\xff\xff")},
	{Kind: Keyed, Component: "count", Task: 1, State: "seen", Count: 3, Data: []byte("\x00\x01\x00\x00\x00\x00\x01" + "\xff\xff\x01\x00\x00\x00\x01" + "\xff\xff\x00\x00\x00\x00\x00")},
	{Kind: Value, Component: "source", Task: 1, State: "all", Data: make([]byte, 53)},
}

func TestFormat1Fixture(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "copy")
	must(t, os.CopyFS(dir, os.DirFS(fixtureDir)))
	got, nextID, err := Latest(t.Context(), open(t, dir), discardLog)
	must(t, err)
	want := &Checkpoint{Sections: fixtureSections, Manifest: Manifest{
		ID: 7, Time: time.Date(2026, 3, 1, 12, 0, 7, 500, time.UTC), Finished: true, CommitHooks: true, Schema: fixtureSchema,
		Parts: []Part{
			{Name: "part-0-b028bb03fdf5b7d4", Size: 401, Checksum: "c4ff9681c27da7ff"},
			{Name: "part-1-570b507a958862ba", Size: 222, Checksum: "9f76071f032f57ad"},
		},
	}}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Checkpoint{})); diff != "" || nextID != 8 {
		t.Errorf("next id %d, want 8; checkpoint (-want +got):\n%s", nextID, diff)
	}
}

func FuzzManifest(f *testing.F) {
	object, err := os.ReadFile(filepath.Join(fixtureDir, dirName(7), manifestName))
	must(f, err)
	f.Add(object[headerSize : len(object)-checksumSize])
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := decodeManifest(7, body); err == nil && string(body[:magicSize]) != string(manifestMagic) {
			t.Fatal("a manifest without a header was accepted")
		}
		m, err := decodeManifest(7, seal(manifestMagic, body))
		if err != nil {
			wantDamage(t, err)
			return
		}
		if _, err := m.Schema.Resolve(); err == nil {
			must(t, (&Checkpoint{Manifest: m}).migrate(m.Schema))
			_, _ = (&Checkpoint{Manifest: m}).Migration(fixtureSchema, nil) // may refuse, but not panic
		}
	})
}

func FuzzPart(f *testing.F) {
	for _, s := range fixtureSections {
		f.Add(append(sectionHeader(s), s.Data...))
	}
	f.Add(binary.LittleEndian.AppendUint64(append([]byte{byte(Keyed)}, make([]byte, 18)...), 1<<62))
	f.Fuzz(func(t *testing.T, body []byte) {
		object := seal(partMagic, body)
		sections, err := decodeSections(partMagic, Part{Size: int64(len(object)), Checksum: formatChecksum(storedChecksum(object))}, object)
		if err != nil {
			wantDamage(t, err)
			return
		}
		var again []byte
		for _, s := range sections {
			again = append(append(again, sectionHeader(s)...), s.Data...)
		}
		if string(again) != string(body) {
			t.Fatalf("the sections encode as %q", again)
		}
		c := &Checkpoint{Manifest: Manifest{Schema: fixtureSchema}, Sections: sections}
		if c.validate() == nil {
			if err := c.migrate(grown(fixtureSchema)); err != nil {
				wantDamage(t, err)
			}
		}
	})
}

// grown adds a field to every struct.
func grown(s Schema) Schema {
	types := make([]NamedType, len(s.Types))
	for i, t := range s.Types {
		if types[i] = t; t.Kind == Struct {
			types[i].Fields = append(append([]Field{}, t.Fields...), Field{Name: "added", Type: "int16"})
		}
	}
	s.Types = types
	return s
}
