package lsp

import (
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/uri"
)

const (
	sound    = "topology t\nstream Word { text string }\nspout s { out Word }\n"
	misspelt = "topology t\nstream Word { /* é😀 */ text «strng» }\nspout s { out Word }\n"
)

func only(t *testing.T, diags []diagnostic, at textRange, message string) diagnostic {
	t.Helper()
	if len(diags) != 1 || diags[0].Range != at || !strings.Contains(diags[0].Message, message) {
		t.Fatalf("got %+v, want only %q at %v", diags, message, at)
	}
	return diags[0]
}

func none(t *testing.T, diags []diagnostic) {
	t.Helper()
	if len(diags) > 0 {
		t.Fatalf("got %+v, want none", diags)
	}
}

func TestDiagnosticsFollowTheBuffer(t *testing.T) {
	for _, id := range []string{
		untitled,
		write(t, filepath.Join(t.TempDir(), "a b+ç 世界"), "t.topo", sound),
		"file:///C:/No%20Such/t.topo",
		"file:///c%3A/No%20Such/t.topo",
	} {
		c := start(t)
		c.open(id, sound)
		none(t, c.diagnostics(id))
		c.change(id, unmarked(misspelt))
		if d := only(t, c.diagnostics(id), rangeOf(misspelt), "hint: did you mean \"string\""); d.Severity != 1 {
			t.Errorf("an error has severity %d", d.Severity)
		}
		const unused = sound + "enum «Spare» { a }"
		c.change(id, unmarked(unused))
		if d := only(t, c.diagnostics(id), rangeOf(unused), "never used"); d.Severity != 2 {
			t.Errorf("a warning has severity %d", d.Severity)
		}
		c.notify("textDocument/didClose", document(id))
		none(t, c.diagnostics(id))
	}
}

func TestSpellingsOfAURIAreOneDocument(t *testing.T) {
	c := start(t)
	c.open("file:///C:/é/t.topo", sound)
	c.change("file:///c%3A/%C3%A9/t.topo", unmarked(misspelt))
	only(t, c.diagnostics("file:///C:/é/t.topo"), rangeOf(misspelt), "unknown type")
}

// layouts are ways to store one text.
var layouts = map[string]func(string) string{
	"LF":       func(s string) string { return s },
	"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
	"CR":       strings.NewReplacer("\n", "\r").Replace,
	"CRCRLF":   strings.NewReplacer("\n", "\r\r\n").Replace,
	"no-break": strings.NewReplacer(" ", "\u00a0").Replace,
	"BOM":      func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "; ") },
}

func TestPositionsInEachLayout(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			c.open(untitled, unmarked(layout(misspelt)))
			only(t, c.diagnostics(untitled), rangeOf(layout(misspelt)), "unknown type")

			text := layout("topology t\n/* 😀世 */ stream «W» { a long }\nspout s { /* 😀😀😀😀 */ out ‸W }")
			got := call[[]location](c, "textDocument/definition", c.openAt(untitled, text))
			if want := (location{untitled, rangeOf(text)}); len(got) != 1 || got[0] != want {
				t.Errorf("definition is %v, want %v", got, want)
			}
		})
	}
}

func TestClashBetweenFiles(t *testing.T) {
	const first = "topology a\nstream «Word» { text string }\nspout x { out Word }\n"
	const second = "topology b\n/* 😀 */ stream «Word» { text string }\nspout y { out Word }\n"
	dir := filepath.Join(t.TempDir(), "ç d")
	a, b := write(t, dir, "a.topo", first), write(t, dir, "b.topo", second)
	c := start(t)
	c.open(a, unmarked(first))
	related := only(t, c.diagnostics(a), rangeOf(first), "would both have the Go name").RelatedInformation
	if len(related) != 1 || uri.MustParse(related[0].Location.URI) != uri.MustParse(b) || related[0].Location.Range != rangeOf(second) {
		t.Errorf("related places: %+v", related)
	}
	c.open(b, unmarked(strings.ReplaceAll(second, "Word", "Other")))
	none(t, c.diagnostics(a))
	c.notify("textDocument/didClose", document(b))
	only(t, c.diagnostics(a), rangeOf(first), "would both have the Go name")
}

func TestCustomTypesAreCheckedOnOpenAndSave(t *testing.T) {
	const text = "topology t\ntype «Money»\nstream Sale { price Money }\nspout s { out Sale }\n"
	const plain = "package p\n\ntype Money struct{}\n"
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.com/p\n\ngo 1.26\n")
	write(t, dir, "p.go", plain)
	id := write(t, dir, "t.topo", text)
	c := start(t)
	c.open(id, unmarked(text))
	for len(c.published[id]) == 0 {
		c.next()
	}
	only(t, c.published[id], rangeOf(text), "MarshalBinary")

	// Typing moves the fault, and does not look at the Go code again.
	write(t, dir, "p.go", plain+"func (Money) MarshalBinary() ([]byte, error) { return nil, nil }\nfunc (*Money) UnmarshalBinary([]byte) error { return nil }\n")
	c.change(id, unmarked(strings.ReplaceAll(text, "Money", "Cash")))
	none(t, c.diagnostics(id))
	c.change(id, unmarked("\n\n"+text))
	only(t, c.diagnostics(id), rangeOf("\n\n"+text), "MarshalBinary")

	write(t, dir, "t.topo", "\n\n"+text)
	c.notify("textDocument/didSave", document(id))
	for len(c.published[id]) > 0 {
		c.next()
	}
}

func TestEditingASharedFileRefreshesTheTopologies(t *testing.T) {
	const types, user = "stream Word { text string }", "topology t\nspout s { out Word }\nbolt b { in Word by fields(«text») }\n"
	dir := t.TempDir()
	shared, topology := write(t, dir, "types.topo", types), write(t, dir, "t.topo", unmarked(user))
	c := start(t)
	c.open(topology, unmarked(user))
	none(t, c.diagnostics(topology))
	c.open(shared, types)
	c.change(shared, "stream Word { name string }")
	only(t, c.diagnostics(topology), rangeOf(user), "has no field")
	none(t, c.diagnostics(shared))

	const faulty = "stream Word { text «strng» }"
	c.change(shared, unmarked(faulty))
	only(t, c.diagnostics(shared), rangeOf(faulty), "unknown type")
	none(t, c.diagnostics(topology))
}
