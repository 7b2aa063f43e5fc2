package parser

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

const sample = `// Sells things. Größe: 数 🌩.
topology shop
import big "math/big"
type Total = *big.Int with Codec
enum Side { buy, sell }

/* One sale,
 * as rung up. */
stream Order direct timed(a.at) {
	// Never reused.
	id long as Key was number
	tags map[string][]*Side
}
spout till { parallelism 2; out Order; watermark lag 0s idle 1d ahead 1h; on_late stop }
bolt audit was check {
	in Order from till by fields(id, a.b) ordered as sale
	tick 1m30s
	in failed(Order) by all
	in late(Order) by all
	// So far.
	state sums []long keyed ttl 2d clock broadcast was totals
	// No news.
	timer quiet clock was silent
	retry 3 backoff 1s
	on_error skip
}
`

func mustParse(t *testing.T, src string) *File {
	t.Helper()
	file, errs := Parse([]byte(src))
	if len(errs) > 0 {
		t.Fatalf("Parse(%q): %v", src, errs)
	}
	return file
}

// byText compares trees without their offsets.
var byText = cmp.Comparer(func(a, b Word) bool { return a.Text == b.Text })

func TestGoStructsAndImmutable(t *testing.T) {
	file := mustParse(t, `stream Job direct timed(a.at) = model.Job
		struct struct = struct
		type Money = decimal.Decimal immutable
		type immutable
		type Own immutable
		type A = immutable with immutable
		struct Fields { immutable immutable, type immutable
			stream immutable }`)
	var got []string
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *Struct:
			if got = append(got, fmt.Sprint(decl.Name.Text, " ", decl.Direct, len(decl.Time), len(decl.Fields))); decl.Type != nil {
				got = append(got, decl.Type.Text)
			}
		case *Custom:
			got = append(got, fmt.Sprint(decl.Name.Text, " ", decl.Immutable))
		}
	}
	want := []string{"Job true 2 0", "model.Job", "struct false 0 0", "struct", "Money true", "immutable false", "Own true", "A false", "Fields false 0 3"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTree(t *testing.T) {
	w := func(text string) Word { return Word{Text: text} }
	head := func(keyword, name string, doc ...string) Head {
		return Head{Doc: doc, Keyword: w(keyword), Name: w(name)}
	}
	named := func(name string) *Type { return &Type{Word: w(name), Kind: Named} }
	braces := Block{Open: w("{"), Close: w("}")}
	want := []Decl{
		&Topology{head("topology", "shop", "Sells things. Größe: 数 🌩.")},
		&Import{Head: head("import", "big"), Literal: w(`"math/big"`), Path: "math/big"},
		&Custom{
			Head:       head("type", "Total"),
			Type:       &GoType{Word: w("*big.Int"), Pointer: true, Package: w("big"), Name: w("Int")},
			Serializer: &GoType{Word: w("Codec"), Name: w("Codec")},
		},
		&Enum{Head: head("enum", "Side"), Block: braces, Members: []*EnumMember{{Name: w("buy")}, {Name: w("sell")}}},
		&Struct{Head: head("stream", "Order", "One sale,", "as rung up."), Block: braces, Stream: true, Direct: true, Time: Path{w("a"), w("at")}, Fields: []*Field{
			{Doc: []string{"Never reused."}, Name: w("id"), Type: named("long"), As: w("Key"), Was: w("number")},
			{Name: w("tags"), Type: &Type{w("map[string][]*Side"), Map, named("string"),
				&Type{w("[]*Side"), List, nil, &Type{w("*Side"), Optional, nil, named("Side")}}}},
		}},
		&Component{Head: head("spout", "till"), Block: braces, Place: InSpout, Members: []Member{
			&Parallelism{Clause{Keyword: w("parallelism")}, w("2")},
			&Out{Clause: Clause{Keyword: w("out")}, Streams: []Word{w("Order")}},
			&Watermark{Clause{Keyword: w("watermark")}, Period{w("lag"), w("0s")}, Period{w("idle"), w("1d")}, Period{w("ahead"), w("1h")}},
			&OnLate{Clause{Keyword: w("on_late")}, w("stop")},
		}},
		&Component{Head: head("bolt", "audit"), Block: braces, Place: InBolt, Was: w("check"), Members: []Member{
			&In{
				Clause: Clause{Keyword: w("in")}, Stream: w("Order"), From: []Word{w("till")},
				Grouping: w("fields"), Paren: w("("), Args: []Path{{w("id")}, {w("a"), w("b")}}, Ordered: w("ordered"), As: w("sale"),
			},
			&Tick{Clause{Keyword: w("tick")}, w("1m30s")},
			&In{Clause: Clause{Keyword: w("in")}, Failed: w("failed(Order)"), Stream: w("Order"), Grouping: w("all")},
			&In{Clause: Clause{Keyword: w("in")}, Late: w("late(Order)"), Stream: w("Order"), Grouping: w("all")},
			&State{
				Clause{Doc: []string{"So far."}, Keyword: w("state")}, w("sums"), &Type{w("[]long"), List, nil, named("long")},
				w("keyed"), Period{w("ttl"), w("2d")}, w("clock"), w("broadcast"), w("totals"),
			},
			&Timer{Clause{Doc: []string{"No news."}, Keyword: w("timer")}, w("quiet"), w("clock"), w("silent")},
			&Retry{Clause{Keyword: w("retry")}, w("3"), w("1s")},
			&OnError{Clause{Keyword: w("on_error")}, w("skip")},
		}},
	}
	if diff := cmp.Diff(want, mustParse(t, sample).Decls, byText); diff != "" {
		t.Error(diff)
	}
}

func TestLayoutsParseAlike(t *testing.T) {
	for _, tc := range [][2]string{
		{"stream A { a long, b long }", "stream A\n\n{\n\ta long;\n\tb long,\n}"},
		{"stream A { a long, b long }", "stream A // why\n{ a /* what */ long /* and\nthen */ b long }"},
		{"enum E { a, b }", "enum E {\na\nb\n};;"},
		{"bolt b { out A, B; out C }", "bolt b { out A,\n\n// more\nB\nout C\n}"},
		{"bolt b { in A from x, in by fields(a, out) as c }", "bolt b { in A from x,\nin by fields(a,\nout) as c }"},
		{"bolt b { out A, tick; out B }", "bolt b { out A,\ntick\nout B }"},
		{"bolt b { out A, timer; timer t }", "bolt b { out A,\ntimer\ntimer t }"},
		{"bolt b { in A from x, watermark by all; timer by }", "bolt b { in A from x,\nwatermark by all\ntimer by }"},
		{"stream A timed(a.b) { a B }", "stream A timed ( a . b )\n{ a B }"},
	} {
		want, got := mustParse(t, "topology t\n"+tc[0]), mustParse(t, "topology t;"+tc[1])
		if diff := cmp.Diff(want.Decls, got.Decls, byText); diff != "" {
			t.Errorf("%q: %s", tc[1], diff)
		}
	}
}

func TestNoWordIsReserved(t *testing.T) {
	all := slices.Concat(operators, []string{"fields", "custom"})
	for _, k := range keywords {
		all = slices.Concat(all, []string{k.Text}, k.Modifiers, k.Choices)
	}
	for _, word := range all {
		src := strings.ReplaceAll(`topology W
			import W "W"
			type W = W.W with W
			type W
			enum W { W
				W }
			stream W direct timed(W.W) {
				W W
				W W as W was W
				W map[W]W was W
				W W }
			bolt W was W {
				in W from W, W by W(W.W, W) as W
				in W by W
				in failed(W) from W by W
				in late(W) from W by W ordered as W
				timer W
				timer W clock was W
				timer W was W
				on_late W
				state W W keyed ttl 1s clock
				state W W
				state W W was W
				state W W broadcast was W
				state W map[W]W keyed
				out W,
					W
			}`, "W", word)
		file := mustParse(t, src)
		if len(file.Decls) != 7 || len(file.Decls[5].(*Struct).Fields) != 4 || len(file.Decls[6].(*Component).Members) != 14 {
			t.Errorf("%q changed the shape of the tree", word)
		}
	}
}

func TestDocComments(t *testing.T) {
	for above, want := range map[string][]string{
		"// one\n//\n//   two  \n":      {"one", "", "  two"},
		"// apart\n\n":                  nil,
		"// apart\n\n// near\n":         {"near"},
		"enum E { a } // trailing\n":    nil,
		"/* beside */ ":                 nil,
		"/**\n * starred\n */\n":        {"starred"},
		"//go:generate */ x\n":          {"go:generate */ x"},
		"// a\ufeffb\x1bc\u202ed\n":     {"a b cd"},
		"// first's\nenum E { a }; ":    nil,
		"/* one */\n// two\n/* no */\t": {"one", "two"},
	} {
		decls := mustParse(t, "topology t\n"+above+"stream S {}").Decls
		if got := decls[len(decls)-1].head().Doc; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", above, got, want)
		}
	}
}

func encodeUTF16(s string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEncodingsParseAlike(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, src := range map[string]string{
		"byte order mark":        "\ufeff" + sample,
		"CRLF":                   crlf,
		"CR":                     strings.ReplaceAll(sample, "\n", "\r"),
		"no last newline":        strings.TrimSpace(sample),
		"no-break spaces":        strings.ReplaceAll(sample, " ", "\u00a0"),
		"narrow no-break spaces": strings.ReplaceAll(sample, " ", "\u202f"),
		"UTF-16LE":               encodeUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16BE":               encodeUTF16("\ufeff"+sample, binary.BigEndian),
	} {
		if diff := cmp.Diff(mustParse(t, sample).Decls, mustParse(t, src).Decls, byText); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestUnreadableSources(t *testing.T) {
	for _, tc := range []struct{ src, want string }{
		{"topology t\n// Gr\xf6\xdfe", "2:6: invalid UTF-8: byte 0xF6"},
		{"topology t\r\n\x00", "2:1: the file holds a NUL byte"},
		{encodeUTF16(sample, binary.LittleEndian), "1:1: the file seems to be UTF-16 without"},
		{encodeUTF16(sample, binary.BigEndian), "1:1: the file seems to be UTF-16 without"},
		{"\xff\xfet\x00o", "1:2: invalid UTF-16"},
		{"\xff\xfet\x00\x00\xd8o\x00", "1:2: invalid UTF-16"},
		{"\xff\xfe\x00\x00t\x00\x00\x00", "1:1: the file is in UTF-32"},
		{strings.Repeat(" ", MaxSourceSize+1), "1:1: the file is larger than the limit of 4 MiB"},
		{"topology t\nstream S { x " + strings.Repeat("map[", 100_000) + " }", "2:145: this type is nested deeper than the limit of 32"},
		{"topology t\nbolt b { state x " + strings.Repeat("*", 100_000) + " }", "2:50: this type is nested deeper than the limit of 32"},
	} {
		file, errs := Parse([]byte(tc.src))
		if len(errs) == 0 {
			t.Fatalf("no error, want %q", tc.want)
		}
		pos := file.Position(errs[0].At.Offset)
		if got := fmt.Sprintf("%d:%d: %s", pos.Line, pos.Column, errs[0].Message); !strings.HasPrefix(got, tc.want) || len(errs) > 1 {
			t.Errorf("got %q and %d more, want only %q", got, len(errs)-1, tc.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte("topology t {\nimport }"))
	f.Add([]byte(encodeUTF16("\ufeff"+sample, binary.LittleEndian)))
	f.Add([]byte("topology t {\nimport (\n\"a\nsteam A { a: b[], c<d,e> # x\nbolt b { in A,\nby f( } /*"))
	f.Add([]byte("topology t\nbolt b { in failed(A by all; in failed(; state a map[\nkeyed; retry 1 backoff; on_error }"))
	f.Add([]byte("topology t\nstream A timed( {}\nstream timed(a.) direct\nbolt b { in late(A ordered; watermark idle\nlag; timer; state a b ttl; on_late }"))
	f.Add([]byte("topology t\nwindow w { tumbling day in \"a; out R\nn count }\nout { a top(3,\nb.) as, c }; sliding 1 } join j { within -1 to; out J { } in A by x optional"))
	f.Add([]byte("topology t was u\nstruct A was B { a was b, c d was }\nblot b was a { was c; state a b broadcast keyed was; timer was was was, x\nspout s was { }"))
	f.Add([]byte("type immutable immutable\ntype T = a.B with immutable immutable\nstream S direct timed(a) = *b.C[d] {\nstruct A { a b\nstruct B = \nstream direct S = T\nenum E = F"))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, errs := Parse(data)
		for _, err := range errs {
			if file.Text[err.At.Offset:err.At.End()] != err.At.Text || err.Message == "" {
				t.Errorf("error %+v is not at its word", err)
			}
		}
		if file.Tokens == nil {
			return
		}
		// A formatter can rely on the tokens holding all but the white space.
		end := 0
		for _, token := range append(file.Tokens, Token{Word: Word{Offset: len(file.Text)}}) {
			if strings.TrimFunc(file.Text[end:token.Offset], isSpace) != "" || file.Text[token.Offset:token.End()] != token.Text {
				t.Fatalf("text is lost at %+v", token)
			}
			end = token.End()
		}
	})
}
