package parser

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/internal/words"
)

// operators are the fixed words that start a type or a feed, and so belong to no keyword.
var operators = []string{"map", "failed", "late"}

// Struct tags must be constants, so the rules cannot take their words from the table.
func TestRulesHaveTheModifiersOfTheTable(t *testing.T) {
	var inRules []string
	for name, pattern := range map[string]string{"grammar.go": `'(\w+)'`, "terminals.go": `want\{Name, "(\w+)"`} {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
			inRules = append(inRules, string(match[1]))
		}
	}
	inTable := slices.Clone(operators)
	for _, k := range keywords {
		inTable = append(inTable, k.Modifiers...)
	}
	slices.Sort(inRules)
	slices.Sort(inTable)
	if diff := cmp.Diff(slices.Compact(inTable), slices.Compact(inRules)); diff != "" {
		t.Errorf("-table +rules:\n%s", diff)
	}
}

func TestExamplesAreWellFormed(t *testing.T) {
	for _, k := range keywords {
		if len(k.examples) == 0 {
			t.Errorf("%s has no example", k.Text)
		}
		for _, example := range k.examples {
			source := "topology t\n" + example + "\n"
			switch {
			case k.Text == "topology":
				source = example + "\n"
			case k.Places != TopLevel:
				source = "topology t\n\nbolt b { " + example + " }\n"
			}
			decls := mustParse(t, source).Decls
			last := decls[len(decls)-1]
			got := last.head().Keyword
			if k.Places != TopLevel {
				got = last.(*Component).Members[0].Start().Keyword
			}
			if got.Text != k.Text {
				t.Errorf("%q is an example of %s, not of %s", example, got.Text, k.Text)
			}
		}
	}
}

func TestMisplacedMembersHaveAHint(t *testing.T) {
	for _, k := range keywords {
		for _, component := range Keywords(TopLevel) {
			place := Inside(component)
			if refused := k.Places != TopLevel && place != 0 && k.Places&place == 0; refused != (k.Misplaced(place) != "") {
				t.Errorf("%s needs a hint for a %s exactly if that cannot have it", k.Text, component)
			}
		}
	}
}

func TestForeignWordsLeadToTheirKeyword(t *testing.T) {
	for _, k := range keywords {
		for _, word := range k.foreign {
			source := "topology t; bolt b { " + word + " x }"
			if k.Places == TopLevel {
				source = word + " x"
			}
			_, errs := Parse([]byte(source))
			if want := words.DidYouMean(k.Text); len(errs) == 0 || errs[0].Hint != want {
				t.Errorf("%q gave %v, want the hint %s", source, errs, want)
			}
		}
	}
}
