package aggregates

import (
	"cmp"
	"errors"
	"math/big"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// A UserID has no methods, and so is a number.
type UserID int64

// Cents is a number too.
type Cents int64

// Kilos is a number too.
type Kilos float64

// Audit lends its fields to a Sale.
type Audit struct {
	At time.Time
	// Start has the Go name of a window's bound.
	Start UserID `json:"clerk"`
}

// A Sale has a field for each way in which a type can be added up or ordered.
type Sale struct {
	Audit
	Buyer   UserID
	Till    uuid.UUID
	Shelves []UserID
	Price   decimal.Decimal
	Tip     *decimal.Decimal
	Cents   Cents
	Weight  Kilos
	Count   int
	Flags   Flags
	Basket  Basket
	Pot     *Pot
	Purse   *Purse
	Serial  *big.Int
}

// Flags are a number that has its own ideas.
type Flags uint8

// Add gives the union.
func (f Flags) Add(other Flags) Flags { return f | other }

// Compare looks at the low bits only.
func (f Flags) Compare(other Flags) int { return cmp.Compare(f&3, other&3) }

// A Basket counts things by their names.
type Basket map[string]int64

// Add spoils all that it can: it changes b, and may return other to be changed next.
func (b Basket) Add(other Basket) Basket {
	if len(b) == 0 {
		return other
	}
	for name, n := range other {
		b[name] += n
	}
	return b
}

// Cmp goes by the number of names.
func (b Basket) Cmp(other Basket) int { return len(b) - len(other) }

// A Pot has methods on its pointer, and its zero value is of no use.
type Pot struct{ coins *big.Int }

// Add changes p.
func (p *Pot) Add(other *Pot) *Pot {
	p.coins.Add(p.coins, other.coins)
	return p
}

// Cmp goes by the coins.
func (p *Pot) Cmp(other *Pot) int { return p.coins.Cmp(other.coins) }

// MarshalBinary refuses the zero value.
func (p *Pot) MarshalBinary() ([]byte, error) {
	if p.coins == nil {
		return nil, errors.New("the zero Pot")
	}
	return p.coins.GobEncode()
}

// UnmarshalBinary undoes MarshalBinary.
func (p *Pot) UnmarshalBinary(b []byte) error {
	p.coins = new(big.Int)
	return p.coins.GobDecode(b)
}

// A Purse is a struct that travels by its fields.
type Purse struct {
	Currency string
	Cents    Cents
}

// Add takes one currency only, which the zero value does not have.
func (p Purse) Add(other Purse) Purse {
	if p.Currency != other.Currency {
		panic("cannot add " + other.Currency + " to " + p.Currency)
	}
	return Purse{p.Currency, p.Cents + other.Cents}
}

type bigGob struct{}

func (bigGob) Append(b []byte, n *big.Int) ([]byte, error) {
	p, err := n.GobEncode()
	return append(b, p...), err
}

func (bigGob) Decode(b []byte) (*big.Int, error) {
	n := new(big.Int)
	return n, n.GobDecode(b)
}

// A Tally is a number that is a fold.
type Tally int64

// Add counts the names in the basket, and empties it, as a fold may.
func (t *Tally) Add(s Sale) {
	*t += Tally(len(s.Basket))
	clear(s.Basket)
}

// Merge adds the count of other.
func (t *Tally) Merge(other *Tally) { *t += *other }
