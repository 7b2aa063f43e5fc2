package aggregates

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/mesh"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// madeUpSales are in order of time, and so close together that senders combine them.
// Their prices are few, and are written in two ways.
func madeUpSales() []Sale {
	rng := rand.New(rand.NewPCG(1, 2))
	price := func() decimal.Decimal {
		return decimal.New(rng.Int64N(9)-3, -1).Round(1 + rng.Int32N(2))
	}
	sales := make([]Sale, 900)
	for i := range sales {
		s := Sale{
			Audit: Audit{At: noon.Add(time.Duration(i) * 2 * time.Second), Start: UserID(rng.IntN(2))},
			Buyer: UserID(rng.IntN(6) - 2), Till: uuid.UUID{15: byte(rng.IntN(2))}, Shelves: []UserID{UserID(rng.IntN(2))},
			Price: price(), Cents: Cents(rng.IntN(100) - 20), Weight: Kilos(rng.IntN(9)) / 4, Count: rng.IntN(9), Flags: 1 << rng.IntN(8),
			Basket: Basket{},
		}
		for range rng.IntN(3) {
			s.Basket[string(rune('a'+rng.IntN(4)))]++
		}
		// Some keys and windows have none of what is optional.
		if s.Start == 0 && rng.IntN(4) == 0 {
			s.Tip, s.Pot, s.Purse = new(price()), &Pot{big.NewInt(rng.Int64N(9))}, &Purse{"EUR", s.Cents}
			s.Serial = new(big.Int).Lsh(big.NewInt(rng.Int64N(9)-4), 70)
		}
		sales[i] = s
	}
	return sales
}

// refundOf gives the refund that comes with a sale. Earlier sales may match it too.
func refundOf(s Sale) Refund {
	return Refund{Buyer: int64(s.Buyer), Shelves: []int64{int64(s.Shelves[0])}, Till: s.Till, Amount: s.Price, At: s.At}
}

// books runs the topology money.
type books struct {
	source[Sale]
	all []encoding.BinaryMarshaler
}

func (b *books) NewTills(t *TillsTask) (topo.Spout, error) {
	sales := b.spout(t.Out.Sale)
	return topo.SpoutFunc(func(ctx context.Context) error {
		for len(b.input) > 0 {
			t.Out.Refund.Emit(refundOf(b.input[0]))
			t.Out.Sale.Emit(b.input[0])
			b.input = b.input[1:]
		}
		return sales.Next(ctx)
	}), nil
}

func (b *books) NewBook(*BookTask) (BookBolt, error) { return b, nil }

func (b *books) keep(result encoding.BinaryMarshaler) error { return keep(&b.all, result) }

func (b *books) OnTakings(_ context.Context, t Takings) error { return b.keep(t) }
func (b *books) OnSpree(_ context.Context, t Spree) error     { return b.keep(t) }
func (b *books) OnReturn(_ context.Context, t Return) error   { return b.keep(t) }

// OnTrend spoils its tuple, which must not show in the next window.
func (b *books) OnTrend(_ context.Context, t Trend) error {
	var kept Trend
	err := kept.UnmarshalBinary(must(t.MarshalBinary()))
	clear(t.Basket)
	clear(t.Fullest)
	if t.Pot != nil {
		t.Pot.coins.SetInt64(-1)
		t.TopPot.coins.SetInt64(-1)
	}
	return cmp.Or(err, b.keep(kept))
}

// byValueAndBytes is the order of min and max.
func byValueAndBytes(a, b decimal.Decimal) int {
	x, y := must(a.MarshalBinary()), must(b.MarshalBinary())
	return cmp.Or(a.Cmp(b), cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
}

// column returns a field of the sales that have it.
func column[T any](sales []Sale, field func(Sale) *T) (values []T) {
	for _, s := range sales {
		if v := field(s); v != nil {
			values = append(values, *v)
		}
	}
	return values
}

func prices(sales []Sale) []decimal.Decimal {
	return column(sales, func(s Sale) *decimal.Decimal { return &s.Price })
}

func totalOf(terms []decimal.Decimal) decimal.Decimal { return decimal.Sum(terms[0], terms[1:]...) }

func basketOf(sales []Sale) Basket {
	all := Basket{}
	for _, s := range sales {
		for name, n := range s.Basket {
			all[name] += n
		}
	}
	return all
}

func potsOf(sales []Sale) (total, fullest *Pot) {
	pots := column(sales, func(s Sale) *Pot { return s.Pot })
	if len(pots) == 0 {
		return nil, nil
	}
	coins := new(big.Int)
	for _, p := range pots {
		coins.Add(coins, p.coins)
	}
	return &Pot{coins}, new(slices.MaxFunc(pots, func(a, b Pot) int { return a.Cmp(&b) }))
}

func best(n int, sales []Sale, rank func(a, b Sale) int) []Sale {
	return slices.SortedStableFunc(slices.Values(sales), rank)[:min(n, len(sales))]
}

func plainTakings(start time.Time, sales []Sale) Takings {
	first, prices := sales[0], prices(sales)
	r := Takings{
		Till: first.Till, Clerk: first.Start, Start: start, End: start.Add(10 * time.Minute),
		Total: totalOf(prices), Cheapest: slices.MinFunc(prices, byValueAndBytes), Dearest: slices.MaxFunc(prices, byValueAndBytes),
		Best: best(3, sales, func(a, b Sale) int { return b.Price.Cmp(a.Price) }), Least: first.Cents, Lightest: first.Weight, TopFlag: first.Flags,
	}
	aisles := map[[2]UserID]bool{}
	for _, s := range sales {
		aisles[[2]UserID{s.Buyer, s.Shelves[0]}] = true
		r.Cents, r.Weight, r.Count, r.Flags = r.Cents+s.Cents, r.Weight+s.Weight, r.Count+int64(s.Count), r.Flags|s.Flags
		r.Least, r.Lightest, r.Most = min(r.Least, s.Cents), min(r.Lightest, s.Weight), max(r.Most, s.Count)
		if cmp.Or(s.Flags.Compare(r.TopFlag), cmp.Compare(s.Flags, r.TopFlag)) > 0 {
			r.TopFlag = s.Flags
		}
	}
	r.Aisles, r.Mean = int64(len(aisles)), float64(r.Cents)/float64(len(sales))
	if full := slices.DeleteFunc(slices.Clone(sales), func(s Sale) bool { return s.Tip == nil }); len(full) > 0 {
		tips := column(full, func(s Sale) *decimal.Decimal { return s.Tip })
		r.Tips, r.TopTip, r.Purse = new(totalOf(tips)), new(slices.MaxFunc(tips, byValueAndBytes)), &Purse{Currency: "EUR"}
		for _, s := range full {
			r.Purse.Cents += s.Purse.Cents
		}
		bySerial := func(a, b Sale) int { return a.Serial.Cmp(b.Serial) }
		r.Serial, r.Oldest = slices.MaxFunc(full, bySerial).Serial, best(2, full, bySerial)
	}
	return r
}

func plainTrend(start time.Time, sales []Sale) Trend {
	r := Trend{
		Start: start, End: start.Add(10 * time.Minute),
		Total: totalOf(prices(sales)), Dearest: slices.MaxFunc(prices(sales), byValueAndBytes), Basket: basketOf(sales),
	}
	r.Pot, r.TopPot = potsOf(sales)
	encoded := func(b Basket) []byte { return must(Trend{Fullest: b}.MarshalBinary()) }
	for _, s := range sales {
		if r.Names += Tally(len(s.Basket)); cmp.Or(s.Basket.Cmp(r.Fullest), bytes.Compare(encoded(s.Basket), encoded(r.Fullest))) > 0 {
			r.Fullest = s.Basket
		}
	}
	return r
}

func plainSprees(sales []Sale) (sprees []encoding.BinaryMarshaler) {
	const gap = 20 * time.Second
	for len(sales) > 0 {
		n := 1
		for n < len(sales) && sales[n].At.Sub(sales[n-1].At) <= gap {
			n++
		}
		first := sales[0]
		r := Spree{Buyer: first.Buyer, Start: first.At, End: sales[n-1].At.Add(gap), Total: totalOf(prices(sales[:n])), Basket: basketOf(sales[:n]), First: first}
		r.Pot, _ = potsOf(sales[:n])
		sprees, sales = append(sprees, r), sales[n:]
	}
	return sprees
}

func groups[K comparable](sales []Sale, key func(Sale) K) [][]Sale {
	byKey := map[K][]Sale{}
	for _, s := range sales {
		byKey[key(s)] = append(byKey[key(s)], s)
	}
	return slices.Collect(maps.Values(byKey))
}

// plainBooks works out every result with loops.
func plainBooks(sales []Sale) (all []encoding.BinaryMarshaler) {
	const length = 10 * time.Minute
	for start := noon.Add(time.Minute - length); !start.After(sales[len(sales)-1].At); start = start.Add(time.Minute) {
		inside := slices.DeleteFunc(slices.Clone(sales), func(s Sale) bool { return s.At.Before(start) || s.At.Sub(start) >= length })
		all = append(all, plainTrend(start, inside))
		if start.Equal(start.Truncate(length)) {
			for _, group := range groups(inside, func(s Sale) [2]int { return [2]int{int(s.Till[15]), int(s.Start)} }) {
				all = append(all, plainTakings(start, group))
			}
		}
	}
	for _, group := range groups(sales, func(s Sale) UserID { return s.Buyer }) {
		all = append(all, plainSprees(group)...)
		for i, s := range group {
			for _, later := range group[i:] {
				if later.At.Sub(s.At) <= time.Minute && slices.Equal(s.Shelves, later.Shelves) && s.Till == later.Till {
					all = append(all, Return{s, refundOf(later)})
				}
			}
		}
	}
	return all
}

func moneyTasks(n int) (options []topo.Option) {
	for name := range strings.FieldsSeq("takings sprees returns") {
		options = append(options, topo.Parallelism(name, n))
	}
	return options
}

func TestGoTypesGiveWhatPlainLoopsDo(t *testing.T) {
	want := plainBooks(madeUpSales())
	t.Run("across a restart", func(t *testing.T) {
		var b books
		sales := madeUpSales()
		resume, _ := b.suspend(t, NewMoney(&b), sales[:500], moneyTasks(2)...)
		if err := b.run(t, NewMoney(&b), sales[500:], append(moneyTasks(3), resume)...); err != nil {
			t.Fatal(err)
		}
		same(t, b.all, want...)
	})
	t.Run("on three workers", func(t *testing.T) {
		var b books
		if err := b.run(t, NewMoney(&b), madeUpSales(), append(moneyTasks(3), mesh.WithStore(t, 3).Option())...); err != nil {
			t.Fatal(err)
		}
		same(t, b.all, want...)
	})
}

func TestFaultsInASumEndTheRun(t *testing.T) {
	for want, spoil := range map[string]func(*Sale){
		"panic: cannot add USD to EUR":                    func(s *Sale) { s.Purse.Currency = "USD" },
		"the aggregate cents sum(cents) overflows a long": func(s *Sale) { s.Cents = math.MaxInt64 },
	} {
		sales := make([]Sale, 2)
		for i := range sales {
			sales[i] = Sale{Audit: Audit{At: noon}, Shelves: []UserID{1}, Cents: 1, Purse: &Purse{Currency: "EUR"}}
		}
		spoil(&sales[1])
		var b books
		if err := b.run(t, NewMoney(&b), sales); err == nil || !strings.Contains(err.Error(), "takings") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error of the window takings with %q", err, want)
		}
	}
}
