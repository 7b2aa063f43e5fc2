package checkpoint

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fixture2Dir was written once, by writeFixture2. Every version must read it, so
// if a test of it fails, mend the code: never write it again.
const fixture2Dir = "testdata/format2"

var (
	fixtureWords = StateID{"count", "total"}
	fixtureHeld  = StateID{"count", "held Word"}
)

func sectionOf(kind SectionKind, id StateID, task int, entries ...string) Section {
	s := Section{Kind: kind, Component: id.Component, State: id.State, Task: task, Count: len(entries)}
	for _, e := range entries {
		s.Data = append(s.Data, e...)
	}
	return s
}

// writeFixture2 has one task write each state, and then two tasks go on, of which the second has written its words anew.
// The hashes of a, c and e are in the upper half, and those of b, f, h and i in the lower.
func writeFixture2(t *testing.T, f *Folder) {
	schema := Schema{Topology: "fixture", Components: []Component{{Name: "count", Tasks: 2, States: []State{
		{Name: fixtureWords.State, Type: "uint8", Key: []Field{{Name: "word", Type: "string"}}},
		{Name: fixtureHeld.State, Type: "uint8", Key: []Field{{Name: "origin", Type: "*string"}}, Role: RoleHeld, Grouping: "shuffle"},
	}}}}
	layouts, err := schema.Resolve()
	must(t, err)
	write := func(span Range, sections ...Section) []File {
		w := newFileWriter(f, 3, layouts[sections[0].StateID()], span, 0, 0)
		for _, s := range sections {
			must(t, w.add(t.Context(), s))
		}
		files, err := w.finish(t.Context())
		must(t, err)
		return files
	}
	lower, upper := TaskRange(0, 2), TaskRange(1, 2)
	words := slices.Concat(
		withoutRanges(write(AllHashes, sectionOf(Added, fixtureWords, 0, "\x01a1", "\x01b1", "\x01c1", "\x01f1", "\x01h1", "\x01i1")), Ranges{upper}),
		write(lower, sectionOf(Deleted, fixtureWords, 0, "\x01f", "\x01h"), sectionOf(Changed, fixtureWords, 0, "\x01b2")),
		write(upper, sectionOf(Added, fixtureWords, 1, "\x01a3", "\x01e3")),
	)
	held := write(upper, sectionOf(Added, fixtureHeld, 1, "\x00\x01\x01x1", "\x01\x01\x01y2", "\x80\x01\x01\x01x3"))
	part, err := WritePart(t.Context(), f, 7, 0, []Section{
		sectionOf(Added, fixtureWords, 0, "\x01h4"), sectionOf(Changed, fixtureWords, 1, "\x01e4"),
		sectionOf(Deleted, fixtureHeld, 1, "\x01"), sectionOf(Added, fixtureHeld, 1, "\x81\x01\x01\x01y4"),
	})
	must(t, err)
	must(t, Commit(t.Context(), f, Manifest{
		ID: 7, Time: time.Date(2027, 1, 1, 12, 0, 7, 0, time.UTC), Lineage: "K7Q2", Epoch: 2, Savepoint: Savepoint{ID: "M3XA", Dir: "before"}, Schema: schema, Parts: []Part{part},
		Files: []StateFiles{{fixtureWords.Component, fixtureWords.State, 5, words}, {fixtureHeld.Component, fixtureHeld.State, 3, held}},
	}))
}

func TestFormat2Fixture(t *testing.T) {
	folder, err := ReadFolder(fixture2Dir)
	must(t, err)
	c, _, err := Latest(t.Context(), folder, discardLog)
	must(t, err)
	if c.Lineage != "K7Q2" || c.Epoch != 2 || c.Savepoint.ID != "M3XA" || !maps.Equal(c.Entries(), map[StateID]int{fixtureWords: 5, fixtureHeld: 3}) {
		t.Errorf("the manifest is %+v", c.Manifest)
	}
	whole, err := c.Whole(t.Context())
	must(t, err)
	type share struct {
		State string
		Task  int
	}
	got := map[share][]string{}
	for _, s := range whole.Sections {
		at := share{s.State, s.Task}
		for entry := range slices.Chunk(s.Data, len(s.Data)/s.Count) {
			got[at] = append(got[at], string(entry))
		}
		if s.StateID() == fixtureWords {
			slices.Sort(got[at])
		}
	}
	want := map[share][]string{
		{fixtureWords.State, 0}: {"\x01b2", "\x01h4", "\x01i1"},
		{fixtureWords.State, 1}: {"\x01a3", "\x01e4"},
		{fixtureHeld.State, 1}:  {"\x01\x01x1", "\x01\x01x3", "\x01\x01y4"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("entries (-want +got):\n%s", diff)
	}
}

func TestWritesFormat2(t *testing.T) {
	fixture, err := ReadFolder(fixture2Dir)
	must(t, err)
	m, err := LoadManifest(t.Context(), fixture, 7)
	must(t, err)
	// Names are random, so the manifest is that of the fixture, written again.
	f := open(t, t.TempDir())
	writeFixture2(t, f)
	must(t, f.remove(f.path(7, manifestName)))
	must(t, Commit(t.Context(), f, m))
	if diff := cmp.Diff(slices.Sorted(maps.Values(readTree(t, fixture2Dir))), slices.Sorted(maps.Values(readTree(t, f.dir)))); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}
