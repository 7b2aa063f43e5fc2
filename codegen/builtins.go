package codegen

import (
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
)

// hiddenBuiltin returns a predeclared name that code uses and the user's package
// declares anew, or "". Go has no other way to refer to it.
func hiddenBuiltin(code []byte, declared []string) string {
	hidden := slices.DeleteFunc(slices.Clone(declared), func(name string) bool { return types.Universe.Lookup(name) == nil })
	if len(hidden) == 0 {
		return ""
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return ""
		case kind == token.IDENT && slices.Contains(hidden, text):
			return text
		}
	}
}
