package plan

import (
	"reflect"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// ImportPath is that of this package, whose Go types the sources name.
const ImportPath = "github.com/topoc-dev/topoc/golden/metamorphic/timed/plan"

// A UserID has no marshalling, so it hashes and joins as the long of other streams.
type UserID int64

// An Audit is embedded in the streams that are Go structs.
type Audit struct {
	ID     uint64
	Trace  *string   `topo:"-"`
	Placed time.Time `json:"at"`
}

// An Ask is a [Tuple] as a Go struct.
type Ask struct {
	Num UserID
	Tag string `json:",omitempty"`
	Audit
}

// An Order is a [Sample] that is a Go struct, with fields of its own.
type Order struct {
	Price decimal.Decimal `json:"amount"`
	Buyer Customer        `json:"customer"`
	Audit
	Tip   *decimal.Decimal
	Num   UserID
	Tag   string
	Sizes [2]int16
}

// A Customer is nested in an [Order], and no source declares it.
type Customer struct {
	Ref    uuid.UUID
	visits int `topo:"-"`
	Tier   Tier
}

// A Tier is a named number that no source declares.
type Tier int8

// goTypeSource declares the decimal twice. A Go struct has the first.
const goTypeSource = `import "github.com/google/uuid"
import "github.com/shopspring/decimal"
import "` + ImportPath + `"

type Money = decimal.Decimal immutable
type Cost = decimal.Decimal
type Ref = uuid.UUID
type UserID = plan.UserID
`

var (
	refType   = &Type{Name: "Ref", Form: Text, Variety: 4}
	moneyType = &Type{Name: "Money", Form: Decimal, Variety: 6, Use: Summed}
	costType  = &Type{Name: "Cost", Form: Decimal, Variety: 6, Use: Summed}

	orderStream = &Stream{
		Name: "Order", Timed: true, IsGo: true,
		Type: structOf("Order",
			Member{"amount", moneyType},
			Member{"customer", structOf("Customer",
				Member{"ref", refType},
				Member{"tier", &Type{Name: "Tier", Variety: 3, Use: Summed}},
			).withVariety(12)},
			Member{"id", idType},
			Member{"at", timeType},
			Member{"tip", optionalOf(moneyType)},
			Member{"num", numType},
			Member{"tag", tagType},
			Member{"sizes", &Type{Name: "[]int16", Form: Composite, Variety: 4}},
		),
		Expand: func(t Tuple) Value {
			o := NewOrder(t)
			o.Trace, o.Buyer.visits = nil, 0
			return ValueOf(reflect.ValueOf(o))
		},
	}
)

// newAudit sets the field that must not arrive.
func newAudit(t Tuple) Audit { return Audit{ID: t.ID, Trace: new("left behind"), Placed: t.At} }

func (a Audit) tuple(num UserID, tag string) Tuple {
	if a.Trace != nil {
		panic("a field that does not travel has arrived")
	}
	return Tuple{Key: Key{Num: int64(num), Tag: tag}, ID: a.ID, At: a.Placed}
}

// NewAsk converts a tuple.
func NewAsk(t Tuple) Ask { return Ask{Num: UserID(t.Num), Tag: t.Tag, Audit: newAudit(t)} }

// Tuple converts one that has arrived.
func (a Ask) Tuple() Tuple { return a.tuple(a.Num, a.Tag) }

// NewOrder fills in a tuple.
func NewOrder(t Tuple) Order {
	d := new(Dice(t.ID))
	o := Order{
		Num: UserID(t.Num), Tag: t.Tag, Audit: newAudit(t),
		Price: drawDecimal(d),
		Buyer: Customer{Ref: drawRef(d), visits: 1 + d.Below(9), Tier: Pick[Tier](d, -128, 0, 127)},
		Sizes: [2]int16{Pick[int16](d, -1, 256), Pick[int16](d, 0, 1)},
	}
	if d.OneIn(3) {
		o.Tip = new(drawDecimal(d))
	}
	return o
}

// Tuple converts one that has arrived.
func (o Order) Tuple() Tuple { return o.tuple(o.Num, o.Tag) }

func drawRef(d *Dice) uuid.UUID {
	return Pick(d, uuid.Nil, uuid.Max, uuid.UUID{0: 1}, uuid.UUID{15: 2})
}

var beyondAWord = decimal.RequireFromString("-123456789012345678901234.5")

// drawDecimal gives some that are equal and yet two keys, and two zeros that are one key.
func drawDecimal(d *Dice) decimal.Decimal {
	return Pick(d, decimal.New(15, -1), decimal.New(150, -2), decimal.New(-225, -2), decimal.New(-2250, -3), decimal.Decimal{}, decimal.New(0, 0), beyondAWord)
}
