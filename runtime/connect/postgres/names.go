package postgres

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
)

// findName returns the index of name, or else of what SQL makes of it without quotes, or else of the
// only one that differs from it in nothing but case and underscores. It returns -1 if there is none.
func findName(names []string, name string) int {
	for _, spelling := range []string{name, clipped(name), clipped(strings.ToLower(name))} {
		if i := slices.Index(names, spelling); i >= 0 {
			return i
		}
	}
	isAlike := func(other string) bool {
		return strings.EqualFold(strings.ReplaceAll(other, "_", ""), strings.ReplaceAll(name, "_", ""))
	}
	if i := slices.IndexFunc(names, isAlike); i >= 0 && !slices.ContainsFunc(names[i+1:], isAlike) {
		return i
	}
	return -1
}

func isName(name string) bool { return name != "" && checkText([]byte(name)) == nil }

var qualifiedName = regexp.MustCompile(`^(?:("(?:[^"]|"")+"|[^".]+)\.)?("(?:[^"]|"")+"|[^.]+)$`)

// readings returns what a table's name may mean, the most literal first.
func readings(name string) []pgx.Identifier {
	exact, folded := parseName(name)
	return slices.CompactFunc([]pgx.Identifier{{name}, exact, folded}, slices.Equal)
}

// parseName returns the schema, if there is one, and the table: as they are, and as SQL reads
// them, in lower case unless they are quoted.
func parseName(name string) (exact, folded pgx.Identifier) {
	match := qualifiedName.FindStringSubmatch(name)
	if match == nil {
		return pgx.Identifier{name}, pgx.Identifier{name}
	}
	for _, part := range match[1:] {
		if len(part) > 2 && part[0] == '"' && part[len(part)-1] == '"' {
			part = strings.ReplaceAll(part[1:len(part)-1], `""`, `"`)
			exact, folded = append(exact, part), append(folded, part)
		} else if part != "" {
			exact, folded = append(exact, part), append(folded, strings.ToLower(part))
		}
	}
	return exact, folded
}

// likeliestName is the SQL for the name of a table that is yet to be made.
func likeliestName(name string) string {
	exact, _ := parseName(name)
	return exact.Sanitize()
}

// clipped is the name that the server gives to a column that is declared with this one.
func clipped(name string) string {
	const longestName = 63
	end := min(len(name), longestName)
	for end < len(name) && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, ", ")
}
