package dsl

import (
	"strings"
	"testing"
)

func TestDiagnosticString(t *testing.T) {
	at := func(text string, column, length int) Span {
		return Span{Path: "x.topo", Line: 3, Column: column, Length: length, Text: text}
	}
	for name, tc := range map[string]struct {
		Diagnostic
		want string
	}{
		"blank line": {Diagnostic{Span: at("", 1, 0), Message: "m", Warning: true}, "x.topo:3:1: warning: m\n"},
		"end of line": {
			Diagnostic{Span: at("\tin\tA", 6, 0), Message: "m", Hint: "one\ntwo"},
			"x.topo:3:6: m\n    in A\n        ^\n    hint: one\n    two\n",
		},
		"control characters": {
			Diagnostic{Span: at("\x1b[2J\xff\u202e word", 10, 4), Message: "m\x07"},
			"x.topo:3:10: m\ufffd\n    \ufffd[2J\ufffd\ufffd word\n           ^^^^\n",
		},
		"wide characters": {Diagnostic{Span: at("数 word", 5, 4), Message: "m"}, "x.topo:3:5: m\n    数 word\n       ^^^^\n"},
		"long line": {
			Diagnostic{Span: at(strings.Repeat("a", 500)+"X"+strings.Repeat("b", 500), 501, 1), Message: "m"},
			"x.topo:3:501: m\n    …" + strings.Repeat("a", 60) + "X" + strings.Repeat("b", 59) + "…\n" + strings.Repeat(" ", 65) + "^\n",
		},
	} {
		equal(t, name, tc.String(), tc.want)
	}
}

func TestSorted(t *testing.T) {
	messages := func(ds Diagnostics) (all string) {
		for _, d := range ds.Sorted() {
			all += d.Message
		}
		return all
	}
	ds := Diagnostics{
		{Span: Span{Path: "b", Line: 1}, Message: "w", Warning: true},
		{Span: Span{Path: "a", Line: 9}, Message: "v", Warning: true},
		{Span: Span{Path: "b", Line: 2, Column: 1}, Message: "3"},
		{Span: Span{Path: "a", Line: 10, Column: 7}, Message: "2"},
		{Span: Span{Path: "a", Line: 10, Column: 2}, Message: "1"},
	}
	equal(t, "with errors", messages(ds), "123")
	equal(t, "warnings alone", messages(ds[:2]), "vw")
}
