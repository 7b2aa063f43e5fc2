package lsp

import (
	"strings"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

const byteOrderMark = "\ufeff"

// The parser takes "\r\r\n" for one line end, and the protocol for two.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A file is one version of a source. Offsets count the bytes of syntax.Text,
// and the editor's columns count UTF-16 units.
type file struct {
	uri    uri.URI
	source dsl.Source
	syntax *parser.File
	lines  []string

	// The rest is for a buffer.
	version int32
	marks   int // byte order marks, which the editor counts and the parser drops
	crlf    bool
}

func parseFile(id uri.URI, source dsl.Source) *file {
	syntax, _ := parser.Parse(source.Data) // the checker repeats its errors
	return &file{uri: id, source: source, syntax: syntax, lines: strings.Split(syntax.Text, "\n")}
}

func parseBuffer(id uri.URI, path string, version int32, text string) *file {
	f := parseFile(id, dsl.Source{Path: path, Data: []byte(lineEnds.Replace(text))})
	f.version = version
	f.marks = (len(text) - len(strings.TrimLeft(text, byteOrderMark))) / len(byteOrderMark)
	f.crlf = strings.Contains(text, "\r\n")
	return f
}

// offset moves a position that is out of range to the end of its line, or of the file.
func (f *file) offset(at protocol.Position) int {
	if int64(at.Line) >= int64(len(f.lines)) {
		return len(f.syntax.Text)
	}
	start := 0
	for _, line := range f.lines[:at.Line] {
		start += len(line) + len("\n")
	}
	left := int64(at.Character)
	if at.Line == 0 {
		left -= int64(f.marks)
	}
	for i, r := range f.lines[at.Line] {
		if left -= int64(utf16.RuneLen(r)); left < 0 {
			return start + i
		}
	}
	return start + len(f.lines[at.Line])
}

func (f *file) position(offset int) protocol.Position {
	at := f.syntax.Position(offset)
	return f.spanRange(dsl.Span{Line: at.Line, Column: at.Column, Text: at.LineText}).Start
}

func (f *file) wordRange(w parser.Word) protocol.Range {
	return protocol.Range{Start: f.position(w.Offset), End: f.position(w.End())}
}

func (f *file) spanRange(span dsl.Span) protocol.Range {
	r := spanRange(span)
	if span.Line == 1 {
		r.Start.Character += uint32(f.marks)
		r.End.Character += uint32(f.marks)
	}
	return r
}

func spanRange(span dsl.Span) protocol.Range {
	at := func(column int) protocol.Position {
		units := 0
		for i, r := range span.Text {
			if i >= column {
				break
			}
			units += utf16.RuneLen(r)
		}
		return protocol.Position{Line: uint32(span.Line - 1), Character: uint32(units)}
	}
	return protocol.Range{Start: at(span.Column - 1), End: at(span.Column - 1 + span.Length)}
}

// follow finds a span of an earlier version in this one, by the nearest line
// with the same text. It fails once that line has been edited.
func (f *file) follow(span dsl.Span) (dsl.Span, bool) {
	if span.Text == "" {
		return span, true // it is about the whole file
	}
	for distance := range max(span.Line, len(f.lines)) {
		for _, line := range []int{span.Line + distance, span.Line - distance} {
			if line >= 1 && line <= len(f.lines) && f.lines[line-1] == span.Text {
				span.Line = line
				return span, true
			}
		}
	}
	return span, false
}

// wordAt gives the word at a span of this version.
func (f *file) wordAt(span dsl.Span) parser.Word {
	start := f.syntax.LineStart(span.Line) + span.Column - 1
	return parser.Word{Text: f.syntax.Text[start : start+span.Length], Offset: start}
}
