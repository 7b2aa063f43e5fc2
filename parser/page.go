package parser

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// A column is a part of a line that is aligned with the same part of its neighbours.
type column int

const (
	firstColumn column = iota
	typeColumn
	asColumn
	commentColumn
	columnCount
)

// A page collects the formatter's lines.
type page struct {
	lines  []line
	column column // where words go
	opened int    // how many lines there were at the last "{"
}

type line struct {
	indent int
	cells  [columnCount][]byte
}

func (l line) isBlank() bool { return len(l.cells[firstColumn]) == 0 }

func (p *page) line(indent int, text string) {
	p.lines, p.column = append(p.lines, line{indent: indent}), firstColumn
	p.attach(text)
}

// open notes the start of a block, which takes no blank line.
func (p *page) open() { p.opened = len(p.lines) }

func (p *page) blank() {
	if n := len(p.lines); n > p.opened && !p.lines[n-1].isBlank() {
		p.line(0, "")
	}
}

func (p *page) dropBlank() {
	if n := len(p.lines); p.lines[n-1].isBlank() {
		p.lines = p.lines[:n-1]
	}
}

func (p *page) tab(c column) { p.column = c }

func (p *page) cell() *[]byte { return &p.lines[len(p.lines)-1].cells[p.column] }

// attach adds text with no space before it.
func (p *page) attach(text string) { *p.cell() = append(*p.cell(), text...) }

func (p *page) word(text string) {
	if text != "" && len(*p.cell()) > 0 {
		p.attach(" ")
	}
	p.attach(text)
}

// trail ends the line with comments.
func (p *page) trail(comments string) {
	if comments != "" {
		p.tab(commentColumn)
		p.word(comments)
	}
}

func (p *page) bytes() []byte {
	for c := typeColumn; c < columnCount; c++ {
		for rest := p.lines; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[0].aligns(c) && rest[n].aligns(c) && rest[n].indent == rest[0].indent {
				n++
			}
			merge(rest[:n], c)
			rest = rest[n:]
		}
	}
	var out bytes.Buffer
	for _, l := range p.lines {
		out.WriteString(strings.Repeat("\t", l.indent))
		out.Write(l.cells[firstColumn])
		out.WriteByte('\n')
	}
	return out.Bytes()
}

// widestAligned keeps one very long line from padding all its neighbours.
const widestAligned = 100

func (l line) width() int { return utf8.RuneCount(l.cells[firstColumn]) }

func (l line) aligns(c column) bool {
	return len(l.cells[c]) > 0 && l.width() <= widestAligned && !bytes.ContainsAny(l.cells[firstColumn], "\n\t")
}

// merge pads the first cells to one width, and appends column c to them.
func merge(lines []line, c column) {
	width := 0
	for _, l := range lines {
		width = max(width, l.width())
	}
	for i, l := range lines {
		if len(l.cells[c]) > 0 {
			padding := bytes.Repeat([]byte(" "), width-l.width()+1)
			lines[i].cells[firstColumn] = slices.Concat(l.cells[firstColumn], padding, l.cells[c])
		}
	}
}
