package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/internal/words"
)

// example is the hint of last resort for a sort of piece.
func example(sort string) string {
	switch sort {
	case "member":
		return "an enum lists names, with commas or line breaks between them"
	case "field":
		return "a field is a name and then a type, as in: word string"
	case "aggregate":
		return "an aggregate has a name and then a function, as in: total sum(cents)"
	}
	keyword, _ := LookupKeyword(sort, TopLevel|InComponent)
	return "for example: " + strings.Join(keyword.examples, ", or ")
}

const nameRule = `a name starts with an ASCII letter, and goes on with ASCII letters, digits and "_"`

// explain reports miss, if there is one, and says whether it did. The sort is
// the piece's keyword, or "field", "member" or "aggregate".
func (p *parser) explain(sort string, pc piece, miss *mismatch) bool {
	if miss == nil {
		return false
	}
	found := pc.at(miss.index)
	if found.Kind == endOfFile && p.file.Truncated {
		return true
	}
	message := fmt.Sprintf("expected %s, found %s", miss.expected, describe(found))
	if miss.expected == "" {
		message = fmt.Sprintf("unexpected %s after %s", strings.TrimPrefix(describe(found), "the "), words.Quote(pc.at(miss.index-1).Text))
	}
	p.report(found.Word, message, cmp.Or(habitHint(sort, pc, miss), example(sort)))
	return true
}

func describe(t Token) string {
	r, _ := utf8.DecodeRuneInString(t.Text)
	switch {
	case t.Kind == endOfFile:
		return "the end of the file"
	case t.Kind == Newline:
		return "the end of the line"
	case t.Kind == String:
		return "the string " + words.Clip(t.Text)
	case t.Kind == Symbol && r >= utf8.RuneSelf:
		return fmt.Sprintf("%s (%U)", words.Quote(t.Text), r)
	}
	return words.Quote(t.Text)
}

// habitHint recognises what people bring from other languages.
func habitHint(sort string, pc piece, miss *mismatch) string {
	found, next := pc.at(miss.index), pc.at(miss.index+1)
	complete := miss.expected == ""
	keyword, isClause := LookupKeyword(sort, InComponent)
	if hint := cmp.Or(formerHint(sort, pc, miss), operatorHint(sort, pc, miss), goTypeHint(sort, pc, miss)); hint != "" {
		return hint
	}
	switch {
	case strings.ContainsAny(found.Text, "“”‘’'`") && sort == "import":
		return "use straight double quotes; " + example(sort)
	case found.Kind == String && sort != "import" && !complete && !keyword.Setting:
		return "names are written without quotes"
	case found.Kind == String && keyword.Setting:
		return "leave out the quotes; " + example(sort)
	case found.Kind == Number && strings.Contains(miss.expected, "name") && sort != "timer":
		return nameRule
	case sort == "field":
		return fieldHint(pc, miss)
	case sort == "member" && found.Text == "=":
		return "an enum's members take no values; they are numbered from 0, in order"
	case sort == "type" && (found.Text == "struct" || found.Text == "enum"):
		return "write " + words.Quote(found.Text+" "+pc.at(0).Text+" { … }")
	case sort == "stream" && miss.index == 1 && pc.at(0).Text == "direct" && found.Kind == Name:
		return "write " + words.Quote("stream "+found.Text+" direct")
	case sort == "stream" && slices.ContainsFunc(pc.tokens, isTimed):
		return timedHint(found)
	case found.Text == "timed" && !isClause:
		return "only a stream can be timed"
	case found.Text == "direct" && !isClause:
		return "only a stream can be direct"
	case isClause && miss.index == 0 && (found.Text == ":" || found.Text == "="):
		return "leave it out; " + example(sort)
	case isClause && miss.index > 0 && miss.index == len(pc.tokens) && pc.at(miss.index-1).Text == ",":
		return "a list does not end with a comma"
	case isClause && found.Kind == Newline && miss.index < len(pc.tokens):
		return "a line may break only after a comma"
	case isClause && complete && (isKeyword(found.Text, InComponent) ||
		found.Text == "," && (sort != "in" || next.Kind != Name || isKeyword(next.Text, InComponent))):
		return separateMembers
	case sort == "state":
		return stateHint(pc, miss)
	case sort == "watermark":
		return watermarkHint(pc, miss)
	case sort == "timer" && found.Kind == Number:
		return "a timer has no period, since the bolt sets it for each key; for a period, use tick; " + example(sort)
	case sort == "in" && (found.Text == "ordered" || pc.at(max(miss.index-1, 0)).Text == "ordered" && found.Kind == Name):
		return `"ordered" follows the grouping, as in: in Price from feed by fields(symbol) ordered as quote`
	case sort == "in" && (pc.at(0).Text == "failed" || pc.at(0).Text == "late") && found.Kind == Name && miss.index == 1:
		return "write " + words.Quote(pc.at(0).Text+"("+found.Text+")")
	case sort == "in" && found.Text == "(" && miss.index == 3 && pc.at(1).Text == "(":
		return "failed(…) and late(…) take the name of a stream, and cannot be nested"
	case sort == "in" && found.Text == "," && (miss.index == 1 || miss.index == 3 && pc.at(1).Text == "("):
		return `give each stream an "in" of its own`
	case sort == "in" && (found.Text == "from" && complete || found.Text == "as" && !complete):
		return "the order is: in Word from split by shuffle as left"
	}
	return ""
}

// goTypeHint is for a declaration that names a Go type.
func goTypeHint(sort string, pc piece, miss *mismatch) string {
	found, last := pc.at(miss.index), pc.at(max(miss.index-1, 0))
	hasEquals := slices.ContainsFunc(pc.tokens[:miss.index], func(t Token) bool { return t.Text == "=" })
	switch isStruct := bodyOf(sort) == fieldBody; {
	case sort == "type" && last.Text == "immutable" && (found.Text == "=" || found.Text == "with"):
		return `"immutable" comes last, as in: type Money = decimal.Decimal immutable`
	case isStruct && found.Text == "=" && pc.end.Text == "{":
		return `give the fields between braces with no "=", or name a Go struct with no braces, as in: ` + sort + " Order = model.Order"
	case !hasEquals:
	case found.Text == "[" && (isStruct || sort == "type"):
		return "only the name of a Go type can stand here; declare one in Go for a slice, a map or an instance of a generic type"
	case sort == "stream" && (found.Text == "timed" || found.Text == "direct"):
		return words.Quote(found.Text) + ` comes before "=", as in: stream Job direct timed(at) = model.Job`
	case isStruct && (found.Text == "with" || found.Text == "immutable"):
		return `only a "type" takes ` + words.Quote(found.Text) + "; a " + sort + " is encoded and copied field by field"
	case isStruct && found.Text != "timed" && found.Text != "direct":
		return "for example: " + sort + " Order = model.Order"
	}
	return ""
}

func isTimed(t Token) bool { return t.Text == "timed" }

func timedHint(found Token) string {
	const example = "as in: stream Order timed(at) { id long, at time }"
	switch found.Text {
	case "direct":
		return `"direct" comes first, as in: stream Job direct timed(at) { at time }`
	case ",":
		return "a tuple has one event time, " + example
	}
	return "name the field that holds the event time, " + example
}

func watermarkHint(pc piece, miss *mismatch) string {
	switch found := pc.at(miss.index); {
	case miss.index == 0 && found.Kind == Number:
		return "write " + words.Quote("watermark lag "+found.Text)
	case continues("watermark", found.Text) && miss.index%2 == 0:
		return `"lag" comes first, and "idle" and "ahead" may follow, in that order: watermark lag 5s idle 1m ahead 1h`
	}
	return ""
}

// memberHint is for a word that starts a member and is no keyword.
func (p *parser) memberHint(word string, place Place) string {
	if word == "optional" {
		return placeOfOptional
	}
	if word == "was" {
		return `"was" follows the name of a component, before its "{", or ends the line of a state or timer`
	}
	if member := memberWith(word); member != "" {
		return fmt.Sprintf("%q is a part of %q, and stands on its line", word, member)
	}
	if Inside(word)&InOperator != 0 {
		return "a " + word + " is a component of its own, declared outside any other"
	}
	meant := cmp.Or(p.meantKeyword(word, place), p.meantKeyword(word, InComponent))
	if meant == "" && place == InWindow {
		return `aggregates go between the braces of "out", as in: out Revenue { orders count }`
	}
	return words.DidYouMean(meant)
}

func stateHint(pc piece, miss *mismatch) string {
	const expiring = "state seen bool keyed ttl 1h"
	switch found := pc.at(miss.index); {
	case found.Text == ":":
		return "leave it out; " + example("state")
	case found.Text == "=":
		return "a state takes no first value; it starts as the zero value of its type"
	case miss.index == 2 && (pc.at(0).Text == "broadcast" || pc.at(1).Text == "broadcast") && found.Text != "ttl":
		return `"broadcast" follows the type, as in: state rates map[string]double broadcast`
	case miss.index > 2 && pc.at(miss.index-1).Text == "broadcast":
		return `only "was" can follow "broadcast"; such a state has one value, with no key and no ttl`
	case found.Text == "ttl" && miss.expected == "" && !slices.ContainsFunc(pc.tokens[:miss.index], isKeyed):
		return `only keyed state expires, and "keyed" comes before "ttl", as in: ` + expiring
	case found.Text == "clock" && miss.index > 1, miss.expected == "a duration":
		return `"ttl" takes a duration, and then "clock" if it goes by the wall clock, as in: ` + expiring + " clock"
	case miss.index == 2 && (pc.at(0).Text == "keyed" || pc.at(1).Text == "keyed"):
		return `"keyed" follows the type, as in: state total long keyed`
	case miss.index > 2 && pc.at(miss.index-1).Text == "keyed":
		return `only "ttl" and "was" can follow "keyed"; the key is that of the bolt's fields grouping`
	}
	return typeHint(pc, miss)
}

func isKeyed(t Token) bool { return t.Text == "keyed" }

func fieldHint(pc piece, miss *mismatch) string {
	found, next := pc.at(miss.index), pc.at(miss.index+1)
	switch {
	case miss.expected != "":
	case found.Text == "=":
		return "a field has no number and no default value"
	case found.Text == "`":
		return "a field takes no tags; its name is its JSON name"
	case found.Kind == Name && next.Kind == Name:
		return `separate fields with a line break or ","`
	}
	return typeHint(pc, miss)
}

func typeHint(pc piece, miss *mismatch) string {
	found, next := pc.at(miss.index), pc.at(miss.index+1)
	if miss.expected != "" {
		if found.Kind == Number && pc.at(max(miss.index-1, 0)).Text == "[" {
			return `a list has no fixed length: write "[]" before the element's type`
		}
		return ""
	}
	last := pc.at(miss.index - 1).Text
	switch {
	case found.Text == "[" && next.Text == "]" && strings.EqualFold(last, "byte"):
		return `write "bytes" or "[]byte"`
	case found.Text == "[" && next.Text == "]":
		return "write " + words.Quote("[]"+last)
	case found.Text == "?":
		return "an optional is written " + words.Quote("*"+last)
	case found.Text == "<", found.Text == "[":
		return "a list is written like []string, a map like map[string]long, and an optional like *string"
	case found.Text == ".":
		return "give a Go type a name first, as in: type Addr = netip.Addr; time and duration are built in"
	}
	return ""
}

func declarationHint(found Token, meant string) string {
	switch {
	case meant != "":
		return words.DidYouMean(meant)
	case isKeyword(found.Text, InOperator) && !isKeyword(found.Text, InBolt):
		return words.Quote(found.Text) + " belongs between the braces of a window or join"
	case isKeyword(found.Text, InComponent):
		return words.Quote(found.Text) + " belongs between the braces of a spout or bolt"
	case found.Text == ",":
		return `separate declarations with a line break or ";"`
	}
	return "declarations start with " + words.List(Keywords(TopLevel))
}

func nameHint(name string) string {
	if fixed := strings.TrimLeft(strings.ReplaceAll(name, "-", "_"), "_"); ValidName(fixed) {
		return "write " + words.Quote(fixed) + "; " + nameRule
	}
	return nameRule
}

func (p *parser) closingHint(next Token) string {
	if next.Kind == endOfFile {
		return `add a "}" at the end of the file`
	}
	return fmt.Sprintf(`add a "}" before the %s on line %d`, next.Text, p.file.Position(next.Offset).Line)
}
