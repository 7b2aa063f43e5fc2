package lsp

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/uri"

	"github.com/topoc-dev/topoc/dsl"
)

const shop = `topology shop
import "math/big"
type Big = *big.Int with BigSerializer
enum Status { open, paid }
struct Buyer { user_id long, tags []string }
// One sale.
stream Order { buyer Buyer, total Big as Sum, at time }
stream Ping direct { n byte }
spout web { out Order, Ping }
spout till { out Order }
bolt audit { in Order from web by shuffle }
`

type hover struct {
	Contents struct{ Kind, Value string }
	Range    textRange
}

type completion struct {
	Label    string
	TextEdit textEdit
}

func (c *client) labels(params object) string {
	var labels []string
	for _, item := range call[[]completion](c, "textDocument/completion", params) {
		labels = append(labels, item.Label)
	}
	return strings.Join(labels, " ")
}

func TestCompletion(t *testing.T) {
	const groupings = "shuffle fields all global none local_or_shuffle partial_key custom"
	const members = "in out parallelism tick state retry on_error watermark on_late timer"
	types := "Big Status Buyer Order Ping " + strings.Join(dsl.BuiltinNames(), " ") + " map"
	c := start(t)
	for text, want := range map[string]string{
		"‸":                            "import type enum struct stream spout bolt window join",
		"stream S ‸":                   "direct timed",
		"stream ‸":                     "",
		"type T = a.B ‸":               "with immutable",
		"stream S { ‸ }":               "",
		"stream S { a ‸":               types,
		"stream S { a long, in []*‸ }": types,
		"stream S { a map[long]lo‸ }":  types,
		"stream S { a map[‸ }":         "Status bool boolean byte int16 int32 int64 int8 integer long short string uint16 uint32 uint64 uint8",
		"stream S { a []long ‸ }":      "as was",
		"stream S { a long as was ‸ }": "was",
		"stream S { a long was ‸ }":    "",
		"stream S { a map[was]was ‸ }": "as was",
		"join j ‸":                     "was",
		"bolt was ‸ {}":                "was",
		"bolt b was ‸":                 "",
		"stream S { a long as ‸ }":     "",
		"spout s\n{\n‸\n}":             "out parallelism state watermark on_late",
		"spout s { out Order,\n\t‸ }":  "Order Ping",
		"bolt b { ‸":                   members,
		"bolt b { tick 1s; ‸ }":        members,
		"bolt b { in Order by\n‸ }":    members,
		"bolt b { in ‸ }":              "Order Ping failed late",
		"bolt b { out Ping,\nin ‸ }":   "Order Ping failed late",
		"bolt b { in failed(‸) }":      "Order Ping",
		"bolt b { in Order ‸ }":        "from by",

		"bolt b { out Order; in Order from ‸ }":         "web till",
		"bolt b { in Order from web,\n ‸ }":             "till",
		"bolt b { in Order from web ‸ }":                "by",
		"bolt b { in failed(Order) from ‸ }":            "audit",
		"bolt b { in Order by ‸\nbolt c {}":             groupings,
		"bolt b { in Ping by ‸ }":                       "direct",
		"bolt b { in failed(Ping) by ‸ }":               groupings,
		"bolt b { in Order by fields(‸":                 "buyer total at",
		"bolt b { in Order by partial_key(at, buyer.‸)": "user_id tags",
		"bolt b { in Order by fields(at.‸) }":           "",
		"bolt b { in Order by fields(at) ‸ }":           "as",
		"bolt b { in Order by custom(‸) }":              "",
		"bolt b { state n ‸ }":                          types,
		"bolt b { state n long ‸ }":                     "keyed broadcast was",
		"bolt b { state n broadcast broadcast ‸ }":      "was",
		"bolt b { state n long was keyed ‸ }":           "",
		"spout s { state n long ‸ }":                    "was",
		"bolt b { retry 3 ‸ }":                          "backoff",
		"bolt b { on_error /* 😀 */ ‸ }":                 "stop skip",
		"bolt b { in // ‸\n}":                           "",
		"bolt b { in /* ‸ */ }":                         "",
	} {
		if got := c.labels(c.openAt(untitled, shop+text)); got != want {
			t.Errorf("%q offers %q, want %q", text, got, want)
		}
	}
	if got := c.labels(c.openAt(untitled, "‸")); !strings.HasPrefix(got, "topology ") {
		t.Errorf("an empty file offers %q", got)
	}
	const begun = shop + "spout s { /* 😀 */ out «Or‸d» }"
	if got := call[[]completion](c, "textDocument/completion", c.openAt(untitled, begun))[0].TextEdit; got != (textEdit{rangeOf(begun), "Order"}) {
		t.Errorf("the edit is %+v", got)
	}
}

// timedShop adds a source, and a bolt that passes its stream on.
const timedShop = shop + `struct Stamp { zone string, seen time }
stream Visit direct timed(stamp.seen) { page string, stamp Stamp }
spout site { out Visit }
bolt relay { in Visit from site by direct; out Visit }
`

func TestCompletionOfEventTime(t *testing.T) {
	c := start(t)
	for text, want := range map[string]string{
		"stream S direct ‸": "timed",
		"stream S timed(‸) { n long, a Time, b *time, c Stamp }":               "a c",
		"stream S direct timed(c.‸) { c Stamp }":                               "seen",
		"stream S timed(a‸\n{ at time }":                                       "at",
		"stream S timed(at) ‸":                                                 "",
		"spout s { watermark ‸ }":                                              "lag",
		"spout s { watermark lag ‸ }":                                          "",
		"spout s { watermark lag 1s ‸ }":                                       "idle ahead",
		"spout s { watermark lag 1s idle 1d ‸ }":                               "ahead",
		"spout s { watermark lag 1s ahead 1d ‸ }":                              "",
		"spout s { on_late ‸ }":                                                "stop skip",
		"bolt b { in late(‸) }":                                                "Visit",
		"bolt b { in late ‸ }":                                                 "from by",
		"bolt b { in late(Visit) from ‸ }":                                     "site",
		"bolt b { in late(Visit) by ‸ }":                                       "shuffle fields all global none local_or_shuffle partial_key custom",
		"bolt b { in late(Visit) by fields(stamp.‸) }":                         "zone seen",
		"bolt b { in late(Visit) by all ‸ }":                                   "as",
		"bolt a { in late(Visit) by all }; bolt b { in failed(Visit) from ‸ }": "relay",
		"bolt b { in Visit by direct ‸ }":                                      "ordered as",
		"bolt b { in failed(Visit) by fields(page) ‸ }":                        "ordered as",
		"bolt b { in failed(Visit) by fields(page) ordered ‸ }":                "as",
		"bolt b { in Visit by direct as ordered ‸ }":                           "",
		"bolt b { timer ‸ }":                                                   "",
		"bolt b { timer clock ‸ }":                                             "clock was",
		"bolt b { timer t clock ‸ }":                                           "was",
		"bolt b { state n keyed ‸ }":                                           "keyed broadcast was",
		"bolt b { state n []keyed keyed ‸ }":                                   "ttl was",
		"bolt b { state n long keyed ttl ‸ }":                                  "",
		"bolt b { state n long keyed ttl 1h ‸ }":                               "clock was",
		"bolt b { state n long keyed ttl 1h clock ‸ }":                         "was",
	} {
		if got := c.labels(c.openAt(untitled, timedShop+text)); got != want {
			t.Errorf("%q offers %q, want %q", text, got, want)
		}
	}
}

func TestDefinition(t *testing.T) {
	start(t).wantDefinitions(shop, map[string]string{
		"bolt b { in Or‸der":                            "«Order» {",
		"bolt b { in failed(Order‸) by all }":           "«Order» {",
		"spout Ping { out Order, ‸Ping }":               "«Ping» direct",
		"stream S { a map[‸Status]long }":               "«Status»",
		"bolt b { state s []B‸ig }":                     "«Big» =",
		"bolt b { in Order from web, t‸ill }":           "«till»",
		"bolt b { in Order by fields(b‸uyer.user_id)":   "«buyer»",
		"bolt b { in Order by fields(buyer.‸user_id) }": "«user_id»",
		"bolt b { in late(Or‸der) by all }":             "«Order» {",
		"bolt b { in late(Order) by fields(b‸uyer) }":   "«buyer»",
		"stream S timed(o.a‸t) { o Order }":             "«at» time",
		"bolt b { in Nowh‸ere by all }":                 "",
		"stream S { a lo‸ng }":                          "",
		"// in Or‸der":                                  "",
	})
}

// wantDefinitions appends each text to head, and checks where the word at its cursor is declared: at target, if any.
func (c *client) wantDefinitions(head string, targets map[string]string) {
	c.t.Helper()
	for text, target := range targets {
		var want []location
		if target != "" {
			want = []location{{untitled, rangeOf(strings.Replace(head, unmarked(target), target, 1))}}
		}
		if got := call[[]location](c, "textDocument/definition", c.openAt(untitled, head+text)); !slices.Equal(got, want) {
			c.t.Errorf("%q leads to %v, want %v", text, got, want)
		}
	}
}

func TestNamesFromASharedFile(t *testing.T) {
	const shared = "struct Key { /* 😀 */ «id» long }\nstream Event { key Key }\n"
	const user = "topology t\nbolt b { in Event by fields(key.i‸d) }"
	dir := t.TempDir()
	events, id := write(t, dir, "évents.topo", shared), write(t, dir, "t.topo", user)
	write(t, dir, "other.topo", "topology other\nstream Private { a long }\n")
	c := start(t)
	leadsTo := func(want textRange) {
		t.Helper()
		got := call[[]location](c, "textDocument/definition", c.openAt(id, user))
		if len(got) != 1 || uri.MustParse(got[0].URI) != uri.MustParse(events) || got[0].Range != want {
			t.Errorf("got %v, want %v in %s", got, want, events)
		}
	}
	leadsTo(rangeOf(shared))
	c.open(events, unmarked("\n"+shared))
	leadsTo(rangeOf("\n" + shared))
	if got := c.labels(c.openAt(id, "topology t\nspout s { out ‸")); got != "Event" {
		t.Errorf("the streams are %q", got)
	}
}

func TestHover(t *testing.T) {
	c := connect(t)
	c.initialize("plaintext")
	for text, want := range map[string]string{
		"bolt b { in «Or‸der»": "type Order struct {\n\tBuyer Buyer\n\tSum   *big.Int\n\tAt    time.Time\n}\n\nOne sale.",

		"stream S {\n// Où 😀\n«page_u‸rl» map[Status]*Long }":                 "PageURL map[Status]*int64\n\nOù 😀",
		"stream S { a «Inte‸ger» }":                                           "int32",
		"stream S { a «‸Big» }":                                               "*big.Int",
		"enum color { red, «dark_‸red» }":                                     "const ColorDarkRed Color = 1",
		"bolt b { in Order from «we‸b» }":                                     "NewWeb(t *WebTask) (topo.Spout, error)",
		"bolt b { in Order by fields(buyer.«user_id‸») }":                     "UserID int64",
		"bolt b { in Order by «‸all» }":                                       "Sends each tuple to every task.",
		"bolt b { in failed(Order) by all as «l‸ost» }":                       "OnLost(ctx context.Context, t topo.Failed[Order]) error",
		"bolt b { in Order by custom(«by_‸id») }":                             "NewByID(sender *topo.Task, targets []topo.TaskID) (topo.Router[Order], error)",
		"stream S { cents long was «am‸ount» }":                               "Cents int64",
		"spout shop was «w‸eb» { out Order }":                                 "NewShop(t *ShopTask) (topo.Spout, error)",
		"bolt b { state n long broadcast was «‸m» }":                          "State.N *topo.Value[int64]\n\n" + dsl.BroadcastRule,
		"bolt b { state «‸n» bytes }":                                         "State.N *topo.Value[[]byte]",
		"bolt b { in Order by fields(buyer.user_id); state «‸n» long keyed }": "State.N *topo.Keyed[int64, int64]",
		"bolt b { in Order by fields(at, total); state «‸n» long keyed }":     "State.N *topo.Keyed[BKey, int64]",
		"stream S timed(«se‸en») { seen time }":                               "Seen time.Time",
		"bolt b { «i‸n» late(Order) by all }":                                 "OnLateOrder(ctx context.Context, t topo.Late[Order]) error",
		"bolt b { in Order by fields(at)\n// Why.\ntimer «d‸ue» }":            "Timers.Due *topo.Timer[time.Time]\n\nFireDue(ctx context.Context, key time.Time, at time.Time) error\n\nWhy.",
		"bolt «‸b» { timer due }":                                             "NewB(t *BTask) (BBolt, error)\n\ntype BBolt interface {\n\tFireDue(ctx context.Context, key K, at time.Time) error\n}",
		"bolt «‸b» { in Ping by direct }":                                     "NewB(t *BTask) (BBolt, error)\n\ntype BBolt interface {\n\tOnPing(ctx context.Context, t Ping) error\n}",
	} {
		got := call[hover](c, "textDocument/hover", c.openAt(untitled, shop+text))
		if got.Contents.Kind != "plaintext" || got.Contents.Value != want || got.Range != rangeOf(shop+text) {
			t.Errorf("%q shows %+v, want %q", text, got, want)
		}
	}
	if got := call[*hover](c, "textDocument/hover", c.openAt(untitled, shop+"‸")); got != nil {
		t.Errorf("blank space shows %+v", got)
	}
}

func TestCommentsStayTextInMarkdown(t *testing.T) {
	c := start(t)
	const text = "// ![a](https://example.com) <b>&amp;\n//     ```\n// # *x* www.example.com\n// 1. a\\\n// ---\ntype ‸T = big. /* ``` */ Int"
	const want = "```go\nbig.Int\n```\n\n" + `!\[a\](https\://example.com) \<b\>\&amp;` + "\n\\`\\`\\`\n" +
		`\# \*x\* www\.example.com` + "\n" + `1\. a\\` + "\n" + `\---`
	if got := call[hover](c, "textDocument/hover", c.openAt(untitled, text)).Contents; got.Kind != "markdown" || got.Value != want {
		t.Errorf("got %s\n%s\nwant\n%s", got.Kind, got.Value, want)
	}
}

// Each prefix is a state that the file passes through as it is typed.
func TestEveryPrefixIsAnswered(t *testing.T) {
	const text = shop + "bolt b { /* 😀 */ in failed(Order) from audit,\nweb by fields(buyer.tags, at) as x; state s map[long][]Big keyed ttl 1d clock }\n" +
		"stream T direct timed(o.at) { o Order }\nbolt c { in late(T) by all ordered; timer t clock; watermark lag 1s idle 1m }\n" +
		"window w { in T by fields(o.at); tumbling day in \"UTC\"; out R { a top(3, o.at) as B, f fold(Buyer) } }\njoin j { in R by fields(o_at) optional as r; within -1s to 1s; out J }"
	c := start(t)
	for i := range text {
		params := c.openAt(untitled, text[:i]+"‸")
		call[*hover](c, "textDocument/hover", params)
		call[[]location](c, "textDocument/definition", params)
		if items := call[[]completion](c, "textDocument/completion", params); items == nil {
			t.Fatalf("no list after %q", text[:i])
		}
	}
	for _, outside := range []position{{0, 999}, {999, 0}} {
		call[*hover](c, "textDocument/hover", object{"textDocument": object{"uri": untitled}, "position": outside})
	}
}

func apply(text string, edits []textEdit) string {
	offset := func(at position) int {
		lines := strings.SplitAfter(text, "\n")
		return len(units(strings.Join(lines[:at.Line], ""))) + at.Character
	}
	result := units(text)
	for _, edit := range slices.Backward(edits) {
		result = slices.Replace(result, offset(edit.Range.Start), offset(edit.Range.End), units(edit.NewText)...)
	}
	return string(utf16.Decode(result))
}

func TestFormatting(t *testing.T) {
	const messy = "topology   t\n\n// é😀\nstream S {\na\u00a0long\n  total string\n}\n\n\n//  😀"
	const tidy = "topology t\n\n// é😀\nstream S {\n\ta     long\n\ttotal string\n}\n\n//  😀\n"
	crlf := layouts["CRLF"]
	c := start(t)
	for text, want := range map[string]string{
		messy: tidy, tidy: tidy, crlf(messy): crlf(tidy), "\ufeff" + messy: "\ufeff" + tidy,
		"topology  t\nstream {": "topology  t\nstream {",
	} {
		c.open(untitled, text)
		edits := call[[]textEdit](c, "textDocument/formatting", document(untitled))
		if got := apply(text, edits); got != want || text == want && len(edits) > 0 {
			t.Errorf("%q becomes %q by %v, want %q", text, got, edits, want)
		}
	}
}
