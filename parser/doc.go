// Package parser turns the bytes of a .topo file into a syntax tree.
//
// [Parse] never gives up at the first mistake. It cuts the tokens into
// declarations and members, and parses each piece alone, so the tree holds
// whatever could be read and the errors cover the rest. Whether the names in
// the tree mean anything is for package dsl to say.
//
// One table describes every [Keyword]. The checker and the language server read
// it too, through [Keywords] and [LookupKeyword].
//
// [Format] prints a source in the standard layout.
//
// This package serves the topoc command, and may change in any release.
package parser
