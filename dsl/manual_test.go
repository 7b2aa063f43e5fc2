package dsl

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/parser"
)

// manualTable reads the first table of docs/language.md whose first column has the
// given title. It maps the word that starts each row to the row's second cell.
func manualTable(t *testing.T, title string) map[string]string {
	t.Helper()
	page, err := os.ReadFile("../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, found := strings.Cut(string(page), "\n| "+title+" |")
	if !found {
		t.Fatalf("the manual has no table headed %q", title)
	}
	firstWord := regexp.MustCompile("`(\\w+)[^`]*`")
	rows := map[string]string{}
	for _, line := range strings.Split(rest, "\n")[2:] {
		if !strings.HasPrefix(line, "|") {
			break
		}
		cells := strings.Split(line, "|")
		for _, match := range firstWord.FindAllStringSubmatch(cells[1], -1) {
			rows[match[1]] = strings.TrimSpace(cells[2])
		}
	}
	return rows
}

func TestManualListsTheDeclarationsAndGroupings(t *testing.T) {
	// The topology line has a rule of its own, above the table.
	declarations := slices.DeleteFunc(parser.Keywords(parser.TopLevel), func(keyword string) bool { return keyword == "topology" })
	for title, want := range map[string][]string{"Declaration": declarations, "Grouping": GroupingNames()} {
		slices.Sort(want)
		equal(t, title, slices.Sorted(maps.Keys(manualTable(t, title))), want)
	}
}

func TestManualSaysWhereEachMemberStands(t *testing.T) {
	want := map[string]string{}
	for _, component := range parser.Keywords(parser.TopLevel) {
		for _, keyword := range parser.Keywords(parser.Inside(component)) {
			want[keyword] = strings.TrimPrefix(want[keyword]+", "+component, ", ")
		}
	}
	equal(t, "members", manualTable(t, "Member"), want)
}
