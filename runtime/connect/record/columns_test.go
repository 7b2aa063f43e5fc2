package record

import (
	"encoding/json"
	"math/big"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/format"
)

func TestTypedColumns(t *testing.T) {
	type userID int16
	type row struct {
		ID     userID `json:"user_id"`
		Count  *uint32
		None   *string
		Share  float32
		Price  float64
		Paid   bool
		At     time.Time
		Took   time.Duration
		Blob   []byte
		Color  format.Color
		Big    *big.Int
		Tags   []*string
		Empty  []int8
		Points []format.Point
		Sizes  *map[string]int64
	}
	at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	tuple := row{
		ID: 7, Count: new(uint32(2)), Share: 0.1, Price: 2.5, Paid: true, At: at, Took: time.Second, Color: format.ColorBlue,
		Big: big.NewInt(-5), Tags: []*string{new("a"), nil}, Points: []format.Point{{X: 1, Y: 2}},
	}
	want := []struct {
		column Column
		value  any
	}{
		{Column{Name: "user_id", Kind: KindInt, Bits: 16}, int64(7)},
		{Column{Name: "Count", Kind: KindUint, Bits: 32, Optional: true}, uint64(2)},
		{Column{Name: "None", Kind: KindString, Optional: true}, nil},
		{Column{Name: "Share", Kind: KindFloat, Bits: 32}, float32(0.1)},
		{Column{Name: "Price", Kind: KindFloat, Bits: 64}, 2.5},
		{Column{Name: "Paid", Kind: KindBool}, true},
		{Column{Name: "At", Kind: KindTime}, at},
		{Column{Name: "Took", Kind: KindDuration}, time.Second},
		{Column{Name: "Blob", Kind: KindBytes}, []byte{}},
		{Column{Name: "Color", Kind: KindText}, "blue"},
		{Column{Name: "Big", Kind: KindText, Optional: true}, "-5"},
		{Column{Name: "Tags", Kind: KindList, Elem: &Column{Kind: KindString, Optional: true}}, []any{"a", nil}},
		{Column{Name: "Empty", Kind: KindList, Elem: &Column{Kind: KindInt, Bits: 8}}, []any{}},
		{Column{Name: "Points", Kind: KindJSON}, json.RawMessage(`[{"x":1,"y":2}]`)},
		{Column{Name: "Sizes", Kind: KindJSON, Optional: true}, nil},
	}
	rows := must(NewRows[row](Options{Columns: map[string]string{"user_id": "Customer"}}))
	columns, values := rows.Columns(), must(rows.Values(nil, &tuple))
	for i, w := range want {
		if diff := cmp.Diff(w.column, columns[i]) + cmp.Diff(w.value, values[i]); diff != "" {
			t.Errorf("%s: %s", w.column.Name, diff)
		}
	}
	_, err := must(NewRows[one[[]format.Color]](Options{})).Values(nil, &one[[]format.Color]{[]format.Color{0, 9}})
	expect(t, "enum", nil, err, "!field v[1]: 9 is not a member")
}
