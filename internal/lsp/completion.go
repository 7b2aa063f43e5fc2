package lsp

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// completion offers all that fits the place. The editor narrows it to what has been typed.
func (s *server) completion(params *protocol.CompletionParams) ([]protocol.CompletionItem, error) {
	dir, f, err := s.buffer(params.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	at := f.siteAt(f.offset(params.Position))
	replaced := f.wordRange(at.word)
	if at.role == roleEventTime && at.word.Text == "" {
		// The parser reads the Go struct after "timed(…)" only if the path is whole.
		text := f.syntax.Text
		f = parseBuffer(f.uri, f.source.Path, f.version, text[:at.word.Offset]+"x"+text[at.word.Offset:])
	}
	names := newScope(dir, f)
	symbols := names.candidates(at)
	for _, keyword := range at.keywords {
		if names.admits(at, keyword) {
			symbols = append(symbols, symbol{name: parser.Word{Text: keyword}, kind: protocol.CompletionItemKindKeyword})
		}
	}
	items := []protocol.CompletionItem{}
	for i, sym := range symbols {
		item := protocol.CompletionItem{
			Label:    sym.name.Text,
			Kind:     sym.kind,
			SortText: protocol.NewOptional(fmt.Sprintf("%06d", i)),
			TextEdit: &protocol.TextEdit{Range: replaced, NewText: sym.name.Text},
		}
		if sym.code != "" {
			item.Detail.Set(sym.code)
		}
		if len(sym.doc) > 0 {
			item.Documentation = &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: strings.Join(sym.doc, "\n")}
		}
		items = append(items, item)
	}
	return items, nil
}

// admits reports whether a keyword that the grammar allows at a site makes sense there.
func (s scope) admits(at site, keyword string) bool {
	switch keyword {
	case "topology":
		return !s.namesTopologyElsewhere(at)
	case "ordered":
		return !at.late && s.isTimed(at.stream) && !isOperator(at.decl)
	case "optional":
		return placeIn(at.decl) == parser.InJoin
	case "late":
		return !isOperator(at.decl)
	}
	return true
}

func (s scope) namesTopologyElsewhere(at site) bool {
	return slices.ContainsFunc(s.file.syntax.Decls, func(decl parser.Decl) bool {
		topology, ok := decl.(*parser.Topology)
		return ok && topology.Keyword != at.word
	})
}

func (s scope) candidates(at site) []symbol {
	var symbols []symbol
	switch at.role {
	case roleStream:
		for home, decl := range s.types() {
			if record, ok := decl.(*parser.Struct); ok && record.Stream && home.fitsStream(at, record) {
				symbols = append(symbols, home.declSymbol(decl))
			}
		}
	case roleType, roleMapKey:
		return s.typeCandidates(at)
	case roleSender:
		for _, c := range s.components() {
			if c != at.decl && sends(c, at.stream, at.failed) && (!at.late || !s.takesTimed(c)) && !slices.Contains(at.listed, c.Name.Text) {
				symbols = append(symbols, s.declSymbol(c))
			}
		}
	case roleGrouping:
		_, decl := s.lookup(at.stream)
		stream, known := decl.(*parser.Struct)
		direct := known && stream.Direct && !at.failed && !at.late
		for _, name := range dsl.GroupingNames() {
			grouping := dsl.GroupingNamed(name)
			if (!known || direct == (grouping == dsl.GroupingDirect)) && canGroup(placeIn(at.decl), grouping) {
				symbols = append(symbols, groupingSymbol(name))
			}
		}
	case roleAggregate:
		for _, name := range dsl.FunctionNames() {
			symbols = append(symbols, aggregateSymbol(name))
		}
	case roleFoldType:
		for home, decl := range s.types() {
			if canFold(decl) {
				symbols = append(symbols, home.declSymbol(decl))
			}
		}
	case roleKey, roleOperand, roleEventTime:
		for _, field := range s.fieldsAt(at.stream, at.listed, at.role) {
			if at.role != roleEventTime || field.mayLeadToTime {
				symbols = append(symbols, field.symbol)
			}
		}
	}
	return symbols
}

// fitsStream reports whether a stream of this scope can be named at a site.
func (s scope) fitsStream(at site, stream *parser.Struct) bool {
	switch r := s.resultAs(stream); {
	case r != nil:
		return !at.late && r.of != at.decl
	case at.late, isOperator(at.decl):
		return stream.Time != nil
	}
	return true
}

func canGroup(component parser.Place, g dsl.Grouping) bool {
	return component&parser.InOperator == 0 || g == dsl.GroupingFields || g == dsl.GroupingGlobal && component == parser.InWindow
}

func canFold(decl parser.Decl) bool {
	switch d := decl.(type) {
	case *parser.Struct:
		return !d.Stream
	case *parser.Custom:
		return d.Type == nil || !d.Type.Pointer
	}
	return false
}

func mayBeMapKey(decl parser.Decl) bool {
	switch d := decl.(type) {
	case *parser.Struct:
		return d.Type != nil
	case *parser.Custom:
		return d.Type == nil || !d.Type.Pointer
	}
	return true
}

func (s scope) typeCandidates(at site) []symbol {
	var symbols []symbol
	for home, decl := range s.types() {
		// No type may contain itself.
		if decl != at.decl && (at.role == roleType || mayBeMapKey(decl)) {
			symbols = append(symbols, home.declSymbol(decl))
		}
	}
	for _, name := range dsl.BuiltinNames() {
		if _, hiding := s.lookup(name); hiding == nil && (at.role == roleType || dsl.BuiltinIsMapKey(name)) {
			symbols = append(symbols, builtinSymbol(name))
		}
	}
	return symbols
}
