package dsl

import (
	"fmt"
	"strings"
	"testing"
)

// folder cuts a text into sources at each form feed.
func folder(text string) []Source {
	var sources []Source
	for i, part := range strings.Split(text, "\f") {
		sources = append(sources, Source{Path: fmt.Sprintf("%d.topo", i), Data: []byte(part)})
	}
	return sources
}

func TestTopologiesShareOneType(t *testing.T) {
	results := CheckFolder(folder("topology a; spout x { out S }; bolt p { in S by fields(at.n) }\f" +
		"stream S { at At }\f" +
		"struct At { n long }\f" +
		"topology b; spout y { out S }; bolt q { in S by shuffle }"))
	for _, r := range results {
		equal(t, "diagnostics", r.Diagnostics, nil)
	}
	stream := results[1].Shared.Structs[0]
	if !stream.Shared || stream.Fields[0].Type.Struct != results[2].Shared.Structs[0] {
		t.Errorf("stream %+v does not hold the other file's struct", stream)
	}
	for _, top := range []*Topology{results[0].Topology, results[3].Topology} {
		in := top.Components[1].Inputs[0]
		if len(top.Structs) != 0 || in.Stream != stream || len(in.From) != 1 || in.From[0] != top.Components[0] {
			t.Errorf("topology %s has the structs %v and the input %+v", top.Name, top.Structs, in)
		}
	}
}

func TestABrokenSharedFileIsReportedOnce(t *testing.T) {
	const user = "\ftopology t; spout s { out S }; bolt b { in S by fields(at.n); state last At keyed }"
	const at = "; struct At { n long }"
	for name, shared := range map[string]string{
		"unknown type": "stream S { at At, x lnog }" + at,
		"broken field": "stream S { at: At }" + at,
		"misspelt":     "strem S { at At }" + at,
		"no name":      "stream { at At }" + at,
		"no keyword":   "S { at At }" + at,
		"never closed": "stream S { at At\nstruct At { n long }",
		"open comment": "enum E { a } /* stream S { at At }" + at,
		"Latin-1":      "// caf\xe9\nstream S { at At }" + at,
		"too large":    "stream S { at At }" + at + "//" + strings.Repeat("x", MaxSourceSize),
	} {
		results := CheckFolder(folder(shared + user))
		if len(results[0].Diagnostics) != 1 || len(results[1].Diagnostics) != 0 || results[1].Topology != nil {
			t.Errorf("%s: got %v in the shared file, and %+v", name, results[0].Diagnostics, results[1])
		}
	}
}

func TestIsShared(t *testing.T) {
	for text, want := range map[string]bool{
		"enum E { a }":                        true,
		`import "math/big"`:                   true,
		"/* */ enum E { a } // */ topology t": true,
		"// topology t\nenum E { a }":         true,
		"// One.\ntopology t\nenum E { a }":   false,
		"enum E { a }; topology t":            false,
		"stream S {}; spout s { out S }":      false,
		"// Nothing yet.":                     false,
		"":                                    false,
	} {
		equal(t, text, IsShared(source(text)), want)
	}
}
