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

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/dsl"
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

func readGrammar(t *testing.T) rule {
	t.Helper()
	data, err := os.ReadFile("../../editors/vscode/topo.tmLanguage.json")
	if err != nil {
		t.Fatal(err)
	}
	var grammar rule
	if err := json.Unmarshal(data, &grammar); err != nil {
		t.Fatal(err)
	}
	grammar.Repository["file"] = rule{Patterns: grammar.Patterns}
	return grammar
}

func TestTextMateGrammarLeavesNamesAlone(t *testing.T) {
	grammar := readGrammar(t)
	for _, test := range []struct{ inside, text, scope string }{
		{"file", "stream «timed» timed(at) {", "entity.name.type"},
		{"file", "stream S timed(«timed») {", "variable."},
		{"component", "in «late» by all", "entity.name.type"},
		{"component", "timer «clock»", "variable."},
		{"component", "state «ttl» long", "variable."},
		{"in", "«ordered» by all", "entity.name.function"},
		{"result", "«count» count", "variable."},
		{"result", "«out» count", "variable."},
		{"aggregate", "fold(«count»)", "entity.name.type"},
		{"window", "out «session» {", "entity.name.type"},
		{"in", "«optional» by all", "entity.name.function"},
		{"state", "«ttl» keyed", "entity.name.type"},
		{"state", "«clock» keyed", "entity.name.type"},
		{"file", "bolt «was» was b {", "entity.name.function"},
		{"record", "«was» was was a", "variable."},
		{"record", "a «was» as B", "entity.name.type"},
		{"field", "*«was» as B", "entity.name.type"},
		{"component", "state a «was» keyed", "entity.name.type"},
		{"component", "state a «broadcast»", "entity.name.type"},
		{"component", "timer a was «clock»", "variable."},
		{"state", "]«broadcast»", "entity.name.type"},
		{"state", "was «broadcast»", "variable."},
	} {
		if got, _ := scopeOf(t, grammar, grammar.Repository[test.inside].Patterns, test.text); !strings.HasPrefix(got, test.scope) {
			t.Errorf("in %s, %s has scope %q, want %q", test.inside, test.text, got, test.scope)
		}
	}
}

func TestTextMateGrammar(t *testing.T) {
	grammar := readGrammar(t)
	declKeywords, memberKeywords := parser.Keywords(parser.TopLevel), parser.Keywords(parser.InComponent)
	for _, test := range []struct {
		inside, text, scope string
		words               []string
	}{
		{"file", "_ x", "keyword.", append([]string{"with"}, declKeywords...)},
		{"file", "stream S _ {", "storage.modifier", []string{"direct"}},
		{"file", "_", "storage.modifier", []string{"immutable"}},
		{"file", "stream S direct _(at) = p.S", "storage.modifier", []string{"timed"}},
		{"component", "_ x", "keyword.", append([]string{"backoff"}, memberKeywords...)},
		{"component", "in _(S)", "keyword.", []string{"failed", "late"}},
		{"file", "stream S _(at) {", "storage.modifier", []string{"timed"}},
		{"file", "stream S direct _(a.at) {", "storage.modifier", []string{"timed"}},
		{"component", "_ 1s", "keyword.", []string{"lag", "idle", "ahead"}},
		{"component", "on_late _", "constant.language", []string{"stop", "skip"}},
		{"component", "timer clock _", "storage.modifier", []string{"clock"}},
		{"in", "by all _", "storage.modifier", []string{"ordered", "optional"}},
		{"window", "_ x", "keyword.", parser.Keywords(parser.InWindow)},
		{"window", "_ 1s", "keyword.", []string{"every"}},
		{"component", "_ 1s", "keyword.", []string{"to"}},
		{"window", "tumbling _", "constant.language", []string{"day", "week", "month"}},
		{"window", `tumbling day _ "UTC"`, "keyword.", []string{"in"}},
		{"aggregate", "_", "support.function", dsl.FunctionNames()},
		{"state", "keyed _ 1h", "storage.modifier", []string{"ttl"}},
		{"state", "keyed ttl 1d12h _", "storage.modifier", []string{"clock"}},
		{"component", "on_error _", "constant.language", []string{"stop", "skip"}},
		{"in", "_ x", "keyword.", []string{"from", "by", "as"}},
		{"in", "by _", "support.function", dsl.GroupingNames()},
		{"state", "_", "storage.modifier", []string{"keyed", "broadcast"}},
		{"state", "_ x", "keyword.", []string{"was"}},
		{"field", "_ x", "keyword.", []string{"as", "was"}},
		{"aggregate", "_ x", "keyword.", []string{"as", "was"}},
		{"file", "spout s _ x {", "keyword.", []string{"was"}},
		{"file", "window w _ x {", "keyword.", []string{"was"}},
		{"component", "timer t clock _ x", "keyword.", []string{"was"}},
		{"field", "_[", "keyword.", []string{"map"}},
		{"field", "_", "support.type", append(dsl.BuiltinNames(), "Long")},
		{"record", "_ long", "variable.", slices.Concat(declKeywords, memberKeywords, dsl.BuiltinNames())},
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

// fixedWords lists, sorted, the words of the parser's table and those that start a type or a feed.
func fixedWords() []string {
	const anywhere = parser.TopLevel | parser.InComponent
	list := []string{"map", "failed", "late"}
	for _, text := range parser.Keywords(anywhere) {
		keyword, _ := parser.LookupKeyword(text, anywhere)
		list = slices.Concat(list, []string{text}, keyword.Modifiers, keyword.Choices)
	}
	return sortedSet(list)
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

var (
	escapeOrClass = regexp.MustCompile(`\\.|\[(\\.|[^]])*]`)
	literalWord   = regexp.MustCompile(`[a-z_]+`)
)

// literals lists the words that a rule's patterns spell out, built-in types aside.
func (r rule) literals() []string {
	if strings.HasPrefix(r.Name, "support.type") {
		return nil
	}
	list := literalWord.FindAllString(escapeOrClass.ReplaceAllString(r.Match+r.Begin, " "), -1)
	for _, inner := range slices.AppendSeq(slices.Clone(r.Patterns), maps.Values(r.Repository)) {
		list = append(list, inner.literals()...)
	}
	return list
}

func TestTextMateGrammarHasTheWordsOfTheTables(t *testing.T) {
	want := sortedSet(slices.Concat(fixedWords(), dsl.GroupingNames(), dsl.FunctionNames()))
	if diff := cmp.Diff(want, sortedSet(readGrammar(t).literals())); diff != "" {
		t.Errorf("-tables +topo.tmLanguage.json:\n%s", diff)
	}
}

// Where a modifier may stand is written out in site.go, and could be forgotten.
func TestCompletionOffersTheWordsOfTheTable(t *testing.T) {
	const source = `topology t
		type T = p.T with C immutable
		stream S direct timed(at) { m map[long]T }
		bolt b { in S from a by all as x; state n long keyed ttl 1h clock; retry 1 backoff 1s; on_error skip }
		spout s { watermark lag 1s idle 1m }
		window w { tumbling day in "UTC"; sliding 2m every 1m; out R { n count } }
		join j { within 0s to 1s }`
	syntax, errs := parser.Parse([]byte(source))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	f := &file{syntax: syntax}
	var offered []string
	for _, token := range syntax.Tokens {
		offered = append(offered, f.siteAt(token.Offset).keywords...)
	}
	if diff := cmp.Diff(fixedWords(), sortedSet(offered)); diff != "" {
		t.Errorf("-table +offered:\n%s", diff)
	}
}
