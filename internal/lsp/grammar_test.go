package lsp

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/words"
	"github.com/topoc-dev/topoc/parser"
)

// A rule is part of a TextMate grammar.
type rule struct {
	Name, Match, Begin, Include string
	Captures, BeginCaptures     map[string]rule
	Patterns                    []rule
	Repository                  map[string]rule
}

// scopeOf returns the scope that the first pattern to match gives the marked word.
func scopeOf(t *testing.T, grammar rule, patterns []rule, marked string) (scope string, matched bool) {
	text, at := unmarked(marked), rangeOf(marked)
	for _, r := range patterns {
		if r.Include != "" {
			var known bool
			if r, known = grammar.Repository[strings.TrimPrefix(r.Include, "#")]; !known {
				t.Fatalf("an include among %+v names no rule", patterns)
			}
		}
		if r.Match+r.Begin == "" {
			if scope, matched = scopeOf(t, grammar, r.Patterns, marked); matched {
				return scope, true
			}
			continue
		}
		groups := regexp.MustCompile(`^(?:` + r.Match + r.Begin + `)`).FindStringSubmatchIndex(text)
		if groups == nil {
			continue
		}
		scopes := map[string]rule{"0": r}
		maps.Copy(scopes, r.Captures)
		maps.Copy(scopes, r.BeginCaptures)
		for i := range len(groups) / 2 {
			if groups[2*i] == at.Start.Character && groups[2*i+1] == at.End.Character {
				scope = scopes[strconv.Itoa(i)].Name
			}
		}
		return scope, true
	}
	return "", false
}

func TestTextMateGrammar(t *testing.T) {
	data, err := os.ReadFile("../../editors/vscode/topo.tmLanguage.json")
	if err != nil {
		t.Fatal(err)
	}
	var grammar rule
	if err := json.Unmarshal(data, &grammar); err != nil {
		t.Fatal(err)
	}
	grammar.Repository["file"] = rule{Patterns: grammar.Patterns}
	for _, test := range []struct {
		inside, text, scope string
		words               []string
	}{
		{"file", "_ x", "keyword.", append([]string{"with"}, declKeywords...)},
		{"file", "stream S _ {", "storage.modifier", []string{"direct"}},
		{"component", "_ x", "keyword.", append([]string{"backoff"}, boltKeywords...)},
		{"component", "in _(S)", "keyword.", []string{"failed"}},
		{"component", "on_error _", "constant.language", []string{"stop", "skip"}},
		{"in", "_ x", "keyword.", []string{"from", "by", "as"}},
		{"in", "by _", "support.function", dsl.GroupingNames()},
		{"state", "_", "storage.modifier", []string{"keyed"}},
		{"field", "_[", "keyword.", []string{"map"}},
		{"field", "_", "support.type", append(dsl.BuiltinNames(), "Long")},
		{"record", "_ long", "variable.", slices.Concat(declKeywords, boltKeywords, dsl.BuiltinNames())},
	} {
		patterns := grammar.Repository[test.inside].Patterns
		for _, word := range test.words {
			mark := func(word string) string {
				i := strings.LastIndex(test.text, "_")
				return test.text[:i] + "«" + word + "»" + test.text[i+1:]
			}
			if got, _ := scopeOf(t, grammar, patterns, mark(word)); !strings.HasPrefix(got, test.scope) {
				t.Errorf("in %s, %s has scope %q, want %q", test.inside, mark(word), got, test.scope)
			}
			if got, _ := scopeOf(t, grammar, patterns, mark(word+"x")); test.inside != "record" && strings.HasPrefix(got, test.scope) {
				t.Errorf("in %s, %s has scope %q", test.inside, mark(word+"x"), got)
			}
		}
	}
}

// The parser lists its keywords when it finds none.
func TestKeywordsAreThoseOfTheParser(t *testing.T) {
	quoted := regexp.MustCompile(`"(\w+)"`)
	for source, keywords := range map[string][]string{"topology t; bolt b { ? }": boltKeywords, "topology t; spout s { ? }": spoutKeywords} {
		_, errs := parser.Parse([]byte(source))
		var listed []string
		for _, match := range quoted.FindAllStringSubmatch(errs[0].Message, -1) {
			listed = append(listed, match[1])
		}
		if !slices.Equal(listed, keywords) {
			t.Errorf("the parser wants %v, and the server offers %v", listed, keywords)
		}
	}
	if _, errs := parser.Parse([]byte("topology t; ?")); errs[0].Hint != "declarations start with "+words.List(declKeywords) {
		t.Errorf("the parser says %q, and the server offers %v", errs[0].Hint, declKeywords)
	}
}
