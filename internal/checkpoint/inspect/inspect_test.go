package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB) *checkpoint.Folder {
	t.Helper()
	folder, err := checkpoint.ReadFolder("../testdata/format1")
	must(t, err)
	return folder
}

func TestFormat1Fixture(t *testing.T) {
	want, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	var got strings.Builder
	must(t, Print(t.Context(), &got, fixture(t), 0))
	if diff := cmp.Diff(string(want), got.String()); diff != "" || !json.Valid(want) {
		t.Errorf("document (-want +got):\n%s", diff)
	}
}

func TestArraysAndTheKeysOfMaps(t *testing.T) {
	folder, err := checkpoint.OpenFolder(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, folder.Close()) })
	schema := checkpoint.Schema{
		Components: []checkpoint.Component{{Name: "c", Tasks: 1, States: []checkpoint.State{{Name: "s", Type: ".model.Order"}}}},
		Types: []checkpoint.NamedType{
			{Name: "uuid.UUID", Kind: checkpoint.Custom},
			{Name: "model.Cell[int8]", Kind: checkpoint.Struct, Fields: []checkpoint.Field{{Name: "x", Type: "int8"}}},
			{Name: "model.Order", Kind: checkpoint.Struct, Fields: []checkpoint.Field{
				{Name: "top 2", Type: "[2]int8"}, {Name: "ids", Type: "map[.uuid.UUID][1]uint8"},
				{Name: "rates", Type: "map[float32]bool"}, {Name: "cells", Type: "map[.model.Cell[int8]]map[[1]bool]bool"},
			}},
		},
	}
	data := "\x03\x01\x02" + "\x02\x02a\x02b" + "\x02\x00\x00\xc0\x3f\x01" + "\x02\x07\x02\x02\x01\x00"
	part, err := checkpoint.WritePart(t.Context(), folder, 1, 0, []checkpoint.Section{{Kind: checkpoint.Value, Component: "c", State: "s", Data: []byte(data)}})
	must(t, err)
	must(t, checkpoint.Commit(t.Context(), folder, checkpoint.Manifest{ID: 1, Schema: schema, Parts: []checkpoint.Part{part}}))
	var got strings.Builder
	must(t, Print(t.Context(), &got, folder, 0))
	const want = `{"top 2": [1, 2], "ids": {"YQ==": "Yg=="}, "rates": {"1.5": true}, "cells": [{"key": {"x": 7}, "value": [{"key": [true], "value": false}]}]}`
	if !strings.Contains(got.String(), want) {
		t.Errorf("no %s in\n%s", want, &got)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	must(t, r.Close())
	if err := Print(t.Context(), w, fixture(t), 0); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got error %v", err)
	}
}

// A busyFolder replaces its checkpoint just before each of the next few reads of a part.
type busyFolder struct {
	*checkpoint.Folder
	newest, last uint64
}

func (b *busyFolder) advance(ctx context.Context) error {
	b.newest++
	part, err := checkpoint.WritePart(ctx, b, b.newest, 0, nil)
	return errors.Join(err, checkpoint.Commit(ctx, b, checkpoint.Manifest{ID: b.newest, Parts: []checkpoint.Part{part}}), b.Prune(ctx, b.newest, 0))
}

func (b *busyFolder) Part(ctx context.Context, id uint64, name string) ([]byte, error) {
	if b.newest < b.last {
		if err := b.advance(ctx); err != nil {
			return nil, err
		}
	}
	return b.Folder.Part(ctx, id, name)
}

func TestPrunedIsNotDamaged(t *testing.T) {
	folder, err := checkpoint.OpenFolder(t.TempDir())
	must(t, err)
	defer func() { must(t, folder.Close()) }()
	busy := &busyFolder{Folder: folder, last: 3}
	must(t, busy.advance(t.Context()))
	var got strings.Builder
	must(t, Print(t.Context(), &got, busy, 0))
	if !strings.Contains(got.String(), `"checkpoint": 3`) || strings.Contains(got.String(), "problem") {
		t.Error(got.String())
	}
}

// keyedBy returns a checkpoint whose one state has the given key, and an empty value.
func keyedBy(types []checkpoint.NamedType, key string, count int, data []byte) *checkpoint.Checkpoint {
	state := checkpoint.State{Name: "s", Type: ".Nothing", Key: []checkpoint.Field{{Name: "k", Type: key}}}
	schema := checkpoint.Schema{Types: types, Components: []checkpoint.Component{{Name: "c", Tasks: 1, States: []checkpoint.State{state}}}}
	return &checkpoint.Checkpoint{
		Manifest: checkpoint.Manifest{Schema: schema},
		Sections: []checkpoint.Section{{Kind: checkpoint.Keyed, Component: "c", State: "s", Count: count, Data: data}},
	}
}

func fixtureTypes(t testing.TB) []checkpoint.NamedType {
	t.Helper()
	m, err := checkpoint.LoadManifest(t.Context(), fixture(t), 7)
	must(t, err)
	return m.Schema.Types
}

func TestKeysAreSortedByValue(t *testing.T) {
	types, zeros := fixtureTypes(t), strings.Repeat("\x00", 11)
	for key, sorted := range map[string][]string{
		"uint16":     {"\x02\x00", "\x01\x01", "\x00\x80"},
		"float32":    {"\x00\x00\x00\xc0", "\x00\x00\x80\xbf", "\x00\x00\x80\x3f"},
		"time":       {"\x02\x00" + zeros, "\x01\x01" + zeros},
		"bytes":      {"\x00", "\x03aa", "\x02b"},
		"*int8":      {"\x00", "\x01\xff", "\x01\x01"},
		"[]int8":     {"\x00", "\x02\x01", "\x03\x01\x05", "\x02\x02"},
		"[].Nothing": {"\x02\x00", "\x03\x00\x00"},
	} {
		data := ""
		for _, k := range sorted {
			data = k + data
		}
		c, err := index(keyedBy(types, key, len(sorted), []byte(data)))
		must(t, err)
		for i, want := range sorted {
			if got := c.entries[c.Sections[0].StateID()][i].data(); !bytes.HasPrefix(got, []byte(want)) {
				t.Errorf("%s: key %d starts %q, want %q", key, i, got, want)
			}
		}
	}
}

func TestOffsetKeepsItsSeconds(t *testing.T) {
	if got := formatTime(time.Date(1900, 1, 2, 3, 4, 5, 0, time.FixedZone("", 1172))); got != "1900-01-02T03:04:05+00:19:32" {
		t.Error(got)
	}
}

func FuzzDocument(f *testing.F) {
	types := fixtureTypes(f)
	f.Add(".All", uint8(2), make([]byte, 106))
	f.Add("map[string][]*float32", uint8(1), []byte("\x02\x01\xff\x02\x01\x00\x00\x80\x7f"))
	f.Add("[].Nothing", uint8(2), []byte("\x03\x00\x00\x01"))
	f.Fuzz(func(t *testing.T, key string, count uint8, data []byte) {
		c, err := index(keyedBy(types, key, int(count), data))
		if err != nil {
			return
		}
		var out bytes.Buffer
		must(t, writeDocument(&out, &survey{chosen: c}))
		if !json.Valid(out.Bytes()) || !utf8.Valid(out.Bytes()) {
			t.Fatalf("not JSON: %s", &out)
		}
	})
}

func TestHeldTuplesKeepTheirOrderAndShowTheirOrigins(t *testing.T) {
	origin := checkpoint.Field{Name: "origin", Type: "*string"}
	states := []checkpoint.State{
		{Name: "held A", Type: "int8", Key: []checkpoint.Field{origin}, Role: checkpoint.RoleHeld},
		{Name: "held failed(A)", Type: "int8", Key: []checkpoint.Field{origin, {Name: "err", Type: "string"}}, Role: checkpoint.RoleHeld},
		{Name: "timer quiet", Type: "time", Key: []checkpoint.Field{{Name: "k", Type: "int8"}}, Role: checkpoint.RoleTimer},
	}
	c, err := index(&checkpoint.Checkpoint{
		Manifest: checkpoint.Manifest{Schema: checkpoint.Schema{Components: []checkpoint.Component{{Name: "c", Tasks: 2, States: states}}}},
		Sections: []checkpoint.Section{
			{Kind: checkpoint.Keyed, Component: "c", Task: 1, State: "held A", Count: 1, Data: []byte("\x01\x01a\x04")},
			{Kind: checkpoint.Keyed, Component: "c", State: "held A", Count: 3, Data: []byte("\x01\x02b\x00\x01\x00\x02\x01\x00\x03")},
			{Kind: checkpoint.Keyed, Component: "c", State: "held failed(A)", Count: 1, Data: []byte("\x01\x00\x02no\x05")},
			{Kind: checkpoint.Keyed, Component: "c", State: "timer quiet", Count: 1, Data: []byte("\x06" + strings.Repeat("\x00", 13))},
			{Kind: checkpoint.Connector, Component: "c", State: checkpoint.EventTime, Data: []byte(`{"watermark": 9223372036854775807}`)},
		},
	})
	must(t, err)
	var got strings.Builder
	must(t, writeDocument(&got, &survey{chosen: c}))
	const want = `
      "state": {
        "held A": [
          {"task": 0, "origin": "b\u0000", "value": 1},
          {"task": 0, "origin": "b\u0000", "value": 2},
          {"task": 0, "origin": "", "value": 3},
          {"task": 1, "origin": "a", "value": 4}
        ],
        "held failed(A)": [
          {"task": 0, "origin": "", "err": "no", "value": 5}
        ],
        "timer quiet": [
          {"task": 0, "key": 6, "value": "0001-01-01T00:00:00Z"}
        ]
      },
      "connectors": {
        "event time": [
          {"task": 0, "value": {"watermark":9223372036854775807}}
        ]
      }
`
	if !strings.Contains(got.String(), want) || !json.Valid([]byte(got.String())) {
		t.Errorf("got:\n%s", &got)
	}
}

func TestWindowsShowTheirSpansAndJoinedTuplesTheirFlags(t *testing.T) {
	span := []checkpoint.Field{{Name: "first", Type: "time"}, {Name: "last", Type: "time"}}
	a, b, matched := checkpoint.Field{Name: "a", Type: "int8"}, checkpoint.Field{Name: "first", Type: "int8"}, checkpoint.Field{Name: "matched", Type: "bool"}
	states := []checkpoint.State{
		{Name: "global", Type: "int8", Key: span, Role: checkpoint.RoleWindows},
		{Name: "one field", Type: "int8", Key: append(span[:2:2], a), Role: checkpoint.RoleWindows},
		{Name: "two fields", Type: "int8", Key: append(span[:2:2], a, b), Role: checkpoint.RoleWindows},
		{Name: "joined a", Type: "int8", Key: []checkpoint.Field{matched}, Role: checkpoint.RoleJoined},
		{Name: "joined b", Type: "int8", Key: []checkpoint.Field{matched, {Name: "err", Type: "string"}}, Role: checkpoint.RoleJoined},
	}
	times := strings.Repeat("\x00", 13) + "\x01" + strings.Repeat("\x00", 12)
	section := func(state string, task, count int, data string) checkpoint.Section {
		return checkpoint.Section{Kind: checkpoint.Keyed, Component: "c", Task: task, State: state, Count: count, Data: []byte(data)}
	}
	c, err := index(&checkpoint.Checkpoint{
		Manifest: checkpoint.Manifest{Schema: checkpoint.Schema{Components: []checkpoint.Component{{Name: "c", Tasks: 2, States: states}}}},
		Sections: []checkpoint.Section{
			section("global", 0, 1, times+"\x01"), section("one field", 0, 1, times+"\x02\x03"), section("two fields", 0, 1, times+"\x04\x05\x06"),
			section("joined a", 0, 2, "\x01\x07\x00\x09"), section("joined a", 1, 1, "\x00\x08"), section("joined b", 0, 1, "\x01\x02no\x00"),
		},
	})
	must(t, err)
	var got strings.Builder
	must(t, writeDocument(&got, &survey{chosen: c}))
	want := strings.ReplaceAll(`
        "global": [
          {"task": 0, SPAN, "value": 1}
        ],
        "one field": [
          {"task": 0, SPAN, "key": 2, "value": 3}
        ],
        "two fields": [
          {"task": 0, SPAN, "key": {"a": 4, "first": 5}, "value": 6}
        ],
        "joined a": [
          {"task": 1, "matched": false, "value": 8},
          {"task": 0, "matched": false, "value": 9},
          {"task": 0, "matched": true, "value": 7}
        ],
        "joined b": [
          {"task": 0, "matched": true, "err": "no", "value": 0}
        ]
`, "SPAN", `"first": "0001-01-01T00:00:00Z", "last": "0001-01-01T00:00:01Z"`)
	if !strings.Contains(got.String(), want) {
		t.Errorf("got:\n%s\nwant it to have:%s", &got, want)
	}
}
