package lsp

import (
	"cmp"
	"slices"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/parser"
)

// A result is the stream of a window or join, as if it had been written out.
type result struct {
	*parser.Struct
	of      *parser.Component
	origins map[*parser.Field]parser.Word
}

func (s scope) findResults(streams []*dsl.Struct) []result {
	operators := map[int]*parser.Component{} // by the offset of the name
	for _, c := range s.components() {
		if isOperator(c) {
			operators[c.Name.Offset] = c
		}
	}
	var results []result
	for _, stream := range streams {
		r := result{
			Struct:  &parser.Struct{Head: parser.Head{Doc: stream.Doc, Name: s.file.wordAt(stream.Span)}, Stream: true},
			of:      operators[s.file.wordAt(stream.ResultOf.Span).Offset],
			origins: map[*parser.Field]parser.Word{},
		}
		for _, f := range stream.Fields {
			field := &parser.Field{Doc: f.Doc, Name: parser.Word{Text: f.Name}, Type: s.written(f.Type), As: parser.Word{Text: f.GoName}}
			r.Fields, r.origins[field] = append(r.Fields, field), s.file.wordAt(f.Span)
		}
		results = append(results, r)
	}
	return results
}

// spelledInGo is the kind of a type whose text is Go already, and so names no declaration.
const spelledInGo parser.TypeKind = -1

// written gives the syntax of a type, with "?" for a part that is faulty.
func (s scope) written(t *dsl.Type) *parser.Type {
	if t.Go != nil && t.Present().Kind != dsl.KindStruct {
		return &parser.Type{Kind: spelledInGo, Word: parser.Word{Text: s.goTypes.spell(t.Go)}}
	}
	switch t.Kind {
	case dsl.KindOptional:
		return &parser.Type{Kind: parser.Optional, Elem: s.written(t.Elem)}
	case dsl.KindList:
		return &parser.Type{Kind: parser.List, Elem: s.written(t.Elem)}
	case dsl.KindMap:
		return &parser.Type{Kind: parser.Map, Key: s.written(t.Key), Elem: s.written(t.Elem)}
	default:
		return &parser.Type{Kind: parser.Named, Word: parser.Word{Text: cmp.Or(t.String(), "?")}}
	}
}

func (s scope) findResult(match func(result) bool) *result {
	if i := slices.IndexFunc(s.results, match); i >= 0 {
		return &s.results[i]
	}
	return nil
}

// resultOf returns nil for a component that declares no stream.
func (s scope) resultOf(component parser.Decl) *result {
	return s.findResult(func(r result) bool { return r.of == component })
}

// resultAs returns nil for a stream that is written out.
func (s scope) resultAs(stream *parser.Struct) *result {
	return s.findResult(func(r result) bool { return r.Struct == stream })
}

// originOf is absent for a field that is written out.
func (s scope) originOf(field *parser.Field) parser.Word {
	for _, r := range s.results {
		if origin, ok := r.origins[field]; ok {
			return origin
		}
	}
	return parser.Word{}
}

// declaredInResult finds what a word inside a window or join introduces: its result, or a field of that.
func (s scope) declaredInResult(component parser.Decl, word parser.Word) (symbol, bool) {
	r := s.resultOf(component)
	if r == nil {
		return symbol{}, false
	}
	if word == r.Name {
		return s.fullSymbol(r.Struct), true
	}
	for _, member := range r.of.Members {
		if out, ok := member.(*parser.Out); ok {
			if i := slices.IndexFunc(out.Aggregates, func(a *parser.Aggregate) bool { return a.As == word || a.Was == word }); i >= 0 {
				word = out.Aggregates[i].Name
			}
		}
	}
	for _, field := range r.Fields {
		if r.origins[field] == word {
			return s.fieldSymbol(field), true
		}
	}
	return symbol{}, false
}
