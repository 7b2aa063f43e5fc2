package record

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// appendFolded drops what differs between spellings of one name: case, and
// whatever separates words.
func appendFolded(dst []byte, name string) []byte {
	for _, r := range name {
		switch {
		case 'a' <= r && r <= 'z':
			dst = append(dst, byte(r))
		case r == '_' || r == '-' || r == '.' || unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r):
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
	}
	return dst
}

// names finds a name in a list, however it is spelled. Names that fold alike
// are found only by their exact spelling.
type names struct {
	list          []string
	exact, folded map[string]int
}

const unknown = -1

func newNames(list []string) names {
	n := names{list: list, exact: map[string]int{}, folded: map[string]int{}}
	for i, name := range list {
		n.exact[name] = i
		folded := string(appendFolded(nil, name))
		if _, taken := n.folded[folded]; taken {
			i = unknown
		}
		n.folded[folded] = i
	}
	return n
}

// alias adds an exact spelling, unless it is taken.
func (n *names) alias(name string, i int) {
	if _, taken := n.exact[name]; !taken {
		n.exact[name] = i
	}
}

// find returns the index of name, or unknown.
func (n *names) find(name string) int {
	if len(n.list) == 0 {
		return unknown
	}
	if i, ok := n.exact[strings.TrimSpace(name)]; ok {
		return i
	}
	var room [64]byte
	if i, ok := n.folded[string(appendFolded(room[:0], name))]; ok {
		return i
	}
	return unknown
}
