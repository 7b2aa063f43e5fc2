package lsp

import (
	"regexp"
	"strings"

	"go.lsp.dev/protocol"
)

// markup matches each character that could start Markdown, HTML or a link where it stands.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&#|~$@]|^[-+=:]|:/|^[0-9]+[.)]|(?i:www)\\.")

func (s *server) hover(params *protocol.HoverParams) (*protocol.Hover, error) {
	names, at, err := s.locate(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	sym, ok := names.resolve(at)
	if !ok {
		return nil, nil
	}
	contents := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: paragraphs(sym.code, strings.Join(sym.doc, "\n"))}
	if s.markdown {
		contents = &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: paragraphs(goBlock(sym.code), markdownText(sym.doc))}
	}
	return &protocol.Hover{Contents: contents, Range: new(names.file.wordRange(at.word))}, nil
}

func paragraphs(first, second string) string { return strings.Trim(first+"\n\n"+second, "\n") }

func goBlock(code string) string {
	if code == "" {
		return ""
	}
	return "```go\n" + code + "\n```"
}

// markdownText makes a comment render as the text it is.
func markdownText(doc []string) string {
	var lines []string
	for _, line := range doc {
		// An indented line would be a code block, which shows the backslashes.
		lines = append(lines, markup.ReplaceAllStringFunc(strings.TrimSpace(line), func(match string) string {
			if match == ":/" {
				return `\:/`
			}
			return match[:len(match)-1] + `\` + match[len(match)-1:]
		}))
	}
	return strings.Join(lines, "\n")
}
