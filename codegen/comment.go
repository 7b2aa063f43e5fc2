package codegen

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

// comment starts a statement with one line of the generator's own text.
func comment(format string, args ...any) *jen.Statement {
	return commentLines([]string{fmt.Sprintf(format, args...)})
}

// doc starts a declaration with the user's comment. By Go's convention it opens
// with the declared name, so summary goes first unless the user's text does that.
func doc(name, summary string, user []string) *jen.Statement {
	if len(user) > 0 && strings.HasPrefix(user[0], name+" ") {
		return commentLines(user)
	}
	lines := strings.Split(name+" "+summary, "\n")
	if len(user) > 0 {
		lines = append(append(lines, ""), user...)
	}
	return commentLines(lines)
}

func commentLines(lines []string) *jen.Statement {
	s := jen.Null()
	for _, line := range lines {
		// jennifer writes text that starts with slashes as it is. The space after
		// them is what keeps "line" and "export" from being directives.
		s.Comment("// " + inert(line)).Line()
	}
	return s
}

// inert returns line in a form that no Go tool acts on or refuses.
func inert(line string) string {
	line = strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.IsSpace(r) || r == '\ufeff') {
			return ' '
		}
		return r
	}, line)
	// These count, for gofmt or for linters, even after a space.
	if text := strings.TrimSpace(line); strings.HasPrefix(text, "+build") || strings.HasPrefix(text, "go:") {
		return `"` + text + `"`
	}
	return line
}
