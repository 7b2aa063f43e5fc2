package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/topoc-dev/topoc/internal/words"
)

const (
	indent       = "    "
	excerptBytes = 120 // of a source line
	leadBytes    = 60  // before the marker, when the line is clipped
)

// HasErrors reports whether any diagnostic is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return !d.Warning })
}

// Sorted returns the diagnostics by path and position, without the warnings if
// there is an error.
func (ds Diagnostics) Sorted() Diagnostics {
	sorted := slices.Clone(ds)
	if ds.HasErrors() {
		sorted = slices.DeleteFunc(sorted, func(d Diagnostic) bool { return d.Warning })
	}
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int { return a.Span.compare(b.Span) })
	return sorted
}

func (s Span) compare(t Span) int {
	return cmp.Or(cmp.Compare(s.Path, t.Path), cmp.Compare(s.Line, t.Line), cmp.Compare(s.Column, t.Column))
}

// String gives the diagnostic as it is printed: a line with its place and
// message, then, indented, the source, related places and the hint. It ends in
// a newline, and holds no control character from the source.
func (d Diagnostic) String() string {
	var b strings.Builder
	severity := ""
	if d.Warning {
		severity = "warning: "
	}
	fmt.Fprintf(&b, "%s: %s%s\n%s", d.Span.place(), severity, harmlessLines(d.Message), d.Span.excerpt())
	for _, r := range d.Related {
		fmt.Fprintf(&b, "%s%s: %s\n%s", indent, r.Span.place(), harmlessLines(r.Message), r.Span.excerpt())
	}
	if d.Hint != "" {
		fmt.Fprintf(&b, "%shint: %s\n", indent, harmlessLines(d.Hint))
	}
	return b.String()
}

// A place is where a span starts. Unlike a span, it is cheap as a map's key.
type place struct {
	path         string
	line, column int
}

func (s Span) place() place { return place{s.Path, s.Line, s.Column} }

func (p place) String() string { return fmt.Sprintf("%s:%d:%d", harmless(p.path), p.line, p.column) }

// excerpt shows the span's line with a marker under it, or nothing for a blank line.
func (s Span) excerpt() string {
	start := min(max(s.Column-1, 0), len(s.Text))
	from, to := 0, len(s.Text)
	if len(s.Text) > excerptBytes {
		from = words.RuneStart(s.Text, max(0, min(start-leadBytes, len(s.Text)-excerptBytes)))
		to = words.RuneStart(s.Text, min(from+excerptBytes, len(s.Text)))
	}
	end := min(start+max(s.Length, 0), to)
	before, marked, after := harmless(s.Text[from:start]), harmless(s.Text[start:end]), harmless(s.Text[end:to])
	before = strings.TrimLeft(before, " ")
	if from > 0 {
		before = "…" + before
	}
	if to < len(s.Text) {
		after += "…"
	}
	line := strings.TrimRight(before+marked+after, " ")
	if line == "" {
		return ""
	}
	marker := strings.Repeat(" ", columns(before)) + strings.Repeat("^", max(1, columns(marked)))
	return indent + line + "\n" + indent + marker + "\n"
}

// harmless replaces what a terminal would obey, or would not show.
func harmless(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// harmlessLines also indents the later lines of a text, so that only the start
// of a diagnostic is at the margin.
func harmlessLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = harmless(line)
	}
	return strings.Join(lines, "\n"+indent)
}

// columns is the width of s on a terminal.
func columns(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
