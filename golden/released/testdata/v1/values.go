package v1

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"time"
)

type amountSerializer struct{}

func (amountSerializer) Append(dst []byte, v *big.Int) ([]byte, error) { return v.Append(dst, 10), nil }

func (amountSerializer) Decode(src []byte) (*big.Int, error) {
	v := new(big.Int)
	return v, v.UnmarshalText(src)
}

// A Ratio has MarshalBinary, and no AppendBinary.
type Ratio struct{ Over, Under byte }

func (r *Ratio) MarshalBinary() ([]byte, error) { return []byte{r.Over, r.Under}, nil }

func (r *Ratio) UnmarshalBinary(b []byte) error {
	if len(b) != 2 {
		return errors.New("a ratio has two bytes")
	}
	r.Over, r.Under = b[0], b[1]
	return nil
}

// Events is the length of the input.
const Events = 20

// NewEvent returns the input's event number id. Every fourth has only zero values
// beside its id and user.
func NewEvent(id int64) Event {
	user := []string{"ann", "bo", "çelik"}[id%3]
	if id%4 == 0 {
		return Event{ID: id, User: user}
	}
	kind := id % 4
	return Event{
		ID: id, User: user, Ok: id%2 == 0,
		I8: int8(-id), I16: math.MinInt16, I32: math.MaxInt32,
		U8: 255, U16: uint16(id), U32: math.MaxUint32, U64: math.MaxUint64,
		F32: 1.5, Score: float64(id) / 8,
		Raw:     []byte{0, byte(kind), 255},
		At:      time.Unix(1_700_000_000+kind, 5).In(time.FixedZone("", 3600)),
		Took:    time.Duration(id) * time.Second,
		Color:   Color(kind - 1),
		Point:   Point{X: float64(kind), Y: -2},
		Words:   []string{"a", ""},
		Grid:    [][]int16{{1, 2}, nil, {}},
		Path:    []Point{{X: 1, Y: 2}},
		Note:    new(fmt.Sprint("note ", id)),
		Origin:  &Point{X: 3},
		Headers: map[string][]string{"b": {"1", "2"}, "a": nil},
		Flags:   map[bool]*float32{true: new(float32(0.25)), false: nil},
		Colors:  map[Color]int64{ColorBlue: id, ColorRed: -1},
		Addr:    netip.AddrFrom4([4]byte{192, 0, 2, byte(kind)}),
		Amount:  new(big.Int).Lsh(big.NewInt(kind), 70),
		Part:    &Ratio{Over: 1, Under: byte(kind)},
		Amounts: []*big.Int{big.NewInt(-id), nil},
	}
}
