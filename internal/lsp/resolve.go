package lsp

import (
	"cmp"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

func (s *server) definition(params *protocol.DefinitionParams) ([]protocol.Location, error) {
	names, at, err := s.locate(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	switch sym, ok := names.resolve(at); {
	case ok && sym.file != nil:
		return []protocol.Location{{URI: sym.file.uri, Range: sym.file.wordRange(cmp.Or(sym.origin, sym.name))}}, nil
	case ok && sym.inGo.Text != "": // or else its file could not be read
		return []protocol.Location{{URI: uri.File(sym.inGo.Path), Range: spanRange(sym.inGo)}}, nil
	}
	return []protocol.Location{}, nil
}

func (s *server) locate(params protocol.TextDocumentPositionParams) (scope, site, error) {
	dir, f, err := s.buffer(params.TextDocument.URI)
	if err != nil {
		return scope{}, site{}, err
	}
	return newScope(dir, f), f.siteAt(f.offset(params.Position)), nil
}

// resolve finds what the word at a site stands for.
func (s scope) resolve(at site) (symbol, bool) {
	if !at.word.Present() {
		return symbol{}, false
	}
	switch name := at.word.Text; at.role {
	case roleStream, roleType, roleMapKey, roleFoldType:
		if home, decl := s.lookup(name); decl != nil {
			return home.fullSymbol(decl), true
		}
		return builtinSymbol(name), at.role != roleStream && dsl.BuiltinGoType(name) != ""
	case roleSender:
		for _, c := range s.components() {
			if c.Name.Text == name {
				return s.fullSymbol(c), true
			}
		}
	case roleGrouping:
		return groupingSymbol(name), dsl.GroupingNamed(name) != 0
	case roleAggregate:
		return aggregateSymbol(name), dsl.FunctionNamed(name) != 0
	case roleKey, roleEventTime, roleOperand:
		if field := fieldNamed(s.fieldsAt(at.stream, at.listed, at.role), name); field != nil {
			return field.symbol, true
		}
	case roleOther:
		return s.declared(at.decl, at.word)
	}
	return symbol{}, false
}

// declared finds what a word inside a declaration introduces.
func (s scope) declared(decl parser.Decl, word parser.Word) (symbol, bool) {
	component, _ := decl.(*parser.Component)
	if head, _ := parts(decl); head.Name == word || component != nil && component.Was == word {
		sym := s.fullSymbol(decl)
		return sym, sym.code != ""
	}
	if sym, ok := s.namedInGo(decl, word); ok {
		return sym, true
	}
	if isOperator(decl) {
		return s.declaredInResult(decl, word)
	}
	switch d := decl.(type) {
	case *parser.Enum:
		for i, member := range d.Members {
			if member.Name == word {
				return s.enumMemberSymbol(d, i), true
			}
		}
	case *parser.Struct:
		for _, field := range d.Fields {
			if field.Name == word || field.As == word || field.Was == word {
				return s.fieldSymbol(field), true
			}
		}
	case *parser.Component:
		return s.declaredMember(d, word)
	}
	return symbol{}, false
}

func (s scope) declaredMember(c *parser.Component, word parser.Word) (symbol, bool) {
	for _, member := range c.Members {
		switch m := member.(type) {
		case *parser.State:
			if m.Name == word || m.Was == word {
				return s.stateSymbol(c, m), true
			}
		case *parser.Timer:
			if m.Name == word || m.Was == word {
				return s.timerSymbol(c, m), true
			}
		case *parser.In:
			if m.Stream.Present() && (m.Keyword == word || m.As == word) {
				return s.handlerSymbol(m), true
			}
			if dsl.GroupingNamed(m.Grouping.Text) == dsl.GroupingCustom && len(m.Args) > 0 && m.Args[0][0] == word {
				return s.routerSymbol(m), true
			}
		}
	}
	return symbol{}, false
}
