package lsp

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.lsp.dev/protocol"

	"github.com/topoc-dev/topoc/parser"
)

// formatting replaces only the lines that differ, so that the cursor stays put.
// Line ends and a byte order mark are the editor's business, and are kept.
func (s *server) formatting(params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	_, f, err := s.buffer(params.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	edits := []protocol.TextEdit{}
	formatted, faults := parser.Format(f.source.Data)
	if len(faults) > 0 {
		return edits, nil // a failure would interrupt each save, and the diagnostics show them
	}
	for _, edit := range udiff.Lines(f.syntax.Text, string(formatted)) {
		if f.crlf {
			edit.New = strings.ReplaceAll(edit.New, "\n", "\r\n")
		}
		edits = append(edits, protocol.TextEdit{Range: protocol.Range{Start: f.position(edit.Start), End: f.position(edit.End)}, NewText: edit.New})
	}
	return edits, nil
}
