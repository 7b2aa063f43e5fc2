package parser

import (
	"bytes"
	"regexp"
	"slices"
)

// Shared reports whether the file's declarations are for all the topologies of
// its folder. One with a component is a topology that lacks its first line.
func (f *File) Shared() bool {
	return len(f.Decls) > 0 && !slices.ContainsFunc(f.Decls, func(decl Decl) bool {
		switch decl.(type) {
		case *Topology, *Component:
			return true
		}
		return false
	})
}

// opensTopology matches the usual start of a topology: comments, then the keyword.
var opensTopology = regexp.MustCompile(`^(\s|//[^\r\n]*[\r\n]|/\*([^*]|\*+[^*/])*\*+/)*topology[ \t]`)

// IsShared is [File.Shared] for a source as it is stored. It spares most
// topologies the parsing, and sees past bad bytes and the limit on size.
func IsShared(data []byte) bool {
	if opensTopology.Match(data) {
		return false
	}
	if _, err := decode(data); err != nil {
		data = bytes.ReplaceAll(bytes.ToValidUTF8(data[:min(len(data), MaxSourceSize)], nil), []byte{0}, nil)
	}
	file, _ := Parse(data)
	return file.Shared()
}
