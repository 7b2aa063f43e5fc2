package lsp

import (
	"strings"
	"testing"

	"go.lsp.dev/uri"
)

const (
	goModel = `package model

import "time"

type UserID int64

type Audit struct{ Placed time.Time }

type Buyer struct{ ID UserID }

type Order struct {
	Audit
	Number int
	Who    Buyer ` + "`json:\"buyer\"`" + `
	Gift   *Buyer
	Odd    bool ` + "`json:\"a-b\"`" + `
	Done   func() ` + "`topo:\"-\"`" + `
}
`
	goLocal  = "package p\n\ntype Visit struct{ Where Place }\n"
	goShared = "struct Place { city string }\nstream Seen = Visit\n"
	goShop   = `topology t
import "example.com/p/model"
type User = model.UserID immutable
stream Sale timed(placed) = model.Order
spout s { out Sale, Seen; watermark lag 1s; on_late skip }
window w { in Sale by fields(buyer); tumbling 1m; out Totals { most max(number), one first } }
`
)

// openGoShop returns once the Go code is loaded, which a fault that only it reveals makes known.
func openGoShop(t *testing.T) (c *client, shop, model string) {
	const faulty = goShop + "bolt b { in Sale by fields(«Number») }"
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.com/p\n\ngo 1.26\n")
	write(t, dir, "p.go", goLocal)
	write(t, dir, "shared.topo", goShared)
	model, shop = write(t, dir+"/model", "model.go", goModel), write(t, dir, "t.topo", faulty)
	c = connect(t)
	c.initialize("plaintext")
	c.open(shop, unmarked(faulty))
	for len(c.published[shop]) == 0 {
		c.next()
	}
	only(t, c.published[shop], rangeOf(faulty), `write "number"`)
	return c, shop, model
}

// typeAt is like openAt, but starts no check of the Go code.
func (c *client) typeAt(id, marked string) object {
	c.change(id, unmarked(marked))
	return object{"textDocument": object{"uri": id}, "position": positionOf(marked, "‸")}
}

func TestGoStructs(t *testing.T) {
	c, shop, model := openGoShop(t)

	const fields = "placed number buyer gift"
	for text, want := range map[string]string{
		"bolt b { in Sale by fields(‸) }":                      fields,
		"bolt b { in Sale by fields(buyer.‸":                   "id",
		"bolt b { in Sale by fields(gift.‸) }":                 "",
		"bolt b { in Seen by fields(where.‸) }":                "city",
		"bolt b { in Totals by fields(buyer.‸) }":              "id",
		"bolt b { in Totals by fields(one.‸) }":                fields,
		"window v { in Sale by global; out R { n max(gift.‸)":  "id",
		"stream Again timed(‸) = model.Order":                  "placed buyer",
		"stream Again timed(pl‸) = model.Order":                "placed buyer",
		"stream New = nowhere.T\nbolt b { in New by fields(‸)": "",
	} {
		if got := c.labels(c.typeAt(shop, goShop+text)); got != want {
			t.Errorf("%q offers %q, want %q", text, got, want)
		}
	}
	if got := c.labels(c.typeAt(shop, goShop+"stream S { a map[‸ }")); !strings.HasPrefix(got, "User Sale Seen bool") {
		t.Errorf("a map's key can be %q", got)
	}

	const order = "type model.Order struct {\n\tPlaced time.Time    // placed\n\tNumber int          // number\n" +
		"\tWho    model.Buyer  // buyer\n\tGift   *model.Buyer // gift\n\tOdd    bool\n}"
	for text, want := range map[string]string{
		"bolt b { in Sa‸le":                                         order,
		"struct Again = model.Or‸der":                               order,
		"bolt b { in Se‸en":                                         "type Visit struct {\n\tWhere Place // where\n}",
		"stream N‸ew = nowhere.T":                                   "nowhere.T",
		"bolt b { in Sale by fields(buyer.i‸d) }":                   "ID model.UserID",
		"bolt b { in Totals by fields(mo‸st) }":                     "Most int",
		"bolt b { i‸n failed(Sale) by shuffle }":                    "OnFailedSale(ctx context.Context, t topo.Failed[model.Order]) error",
		"bolt b { in Sale by fields(number); state ‸s Sale keyed }": "State.S *topo.Keyed[int, model.Order]",
	} {
		if got := call[hover](c, "textDocument/hover", c.typeAt(shop, goShop+text)); got.Contents.Value != want {
			t.Errorf("%q shows %q, want %q", text, got.Contents.Value, want)
		}
	}

	for text, target := range map[string]string{
		"bolt b { in Sale by fields(bu‸yer) }":    "«Who»",
		"bolt b { in Sale by fields(buyer.i‸d) }": "{ «ID»",
		"bolt b { in Sale by fields(pla‸ced) }":   "«Placed»",
		"struct Again = model.Or‸der":             "type «Order»",
		"type Other = mo‸del.UserID":              "type «UserID»",
	} {
		want := rangeOf(strings.Replace(goModel, unmarked(target), target, 1))
		got := call[[]location](c, "textDocument/definition", c.typeAt(shop, goShop+text))
		if len(got) != 1 || uri.MustParse(got[0].URI) != uri.MustParse(model) || got[0].Range != want {
			t.Errorf("%q leads to %v, want %v in %s", text, got, want, model)
		}
	}
}
