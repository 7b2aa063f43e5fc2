package record

import (
	"strings"
	"unicode"
)

// fold drops what differs between spellings of one name: case, and whatever
// separates words.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("_-.", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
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
		folded := fold(name)
		if _, taken := n.folded[folded]; taken {
			i = unknown
		}
		n.folded[folded] = i
	}
	return n
}

// find returns the index of name, or unknown.
func (n *names) find(name string) int {
	if i, ok := n.exact[strings.TrimSpace(name)]; ok {
		return i
	}
	if i, ok := n.folded[fold(name)]; ok {
		return i
	}
	return unknown
}
