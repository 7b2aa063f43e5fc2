package codegen

import (
	"fmt"
	doccomment "go/doc/comment"
	"slices"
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
	if len(user) == 0 {
		return comment("%s %s", name, summary)
	}
	if !strings.HasPrefix(user[0], name+" ") {
		user = append([]string{name + " " + summary, ""}, user...)
	}
	return commentLines(tidy(user))
}

// tidy lays out a doc comment as gofmt does. One pass of that can leave work
// for another, so it repeats until nothing changes.
func tidy(lines []string) []string {
	const maxPasses = 10
	for range maxPasses {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(inert(line) + "\n")
		}
		printed := new(doccomment.Printer).Comment(new(doccomment.Parser).Parse(text.String()))
		next := strings.Split(strings.TrimSuffix(string(printed), "\n"), "\n")
		if slices.Equal(next, lines) {
			break
		}
		lines = next
	}
	return lines
}

func commentLines(lines []string) *jen.Statement {
	s := jen.Null()
	for _, line := range lines {
		// The white space is what keeps "line" and "export" from being directives.
		if line = inert(line); !strings.HasPrefix(line, "\t") {
			line = " " + line
		}
		// jennifer writes text that starts with slashes as it is.
		s.Comment("//" + line).Line()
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
	return strings.TrimRight(line, " \t")
}
