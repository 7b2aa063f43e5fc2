package till

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/descriptorpb"
)

// Audit is embedded.
type Audit struct {
	PlacedAt time.Time
	Revision uint `json:"rev,string"`
}

// A Line is nested.
type Line struct {
	SKU       string `json:"sku"`
	UnitPrice decimal.Decimal
}

// A Sale is a struct as a Go team would have it already, with one of each thing that a generated one lacks.
type Sale struct {
	ID uuid.UUID `json:"id"`
	Audit
	Total    decimal.Decimal
	Coupon   uuid.NullUUID
	Discount decimal.NullDecimal
	Note     sql.NullString
	Lines    []Line `json:"lines,omitempty"`
	Refunds  []decimal.Decimal
	Shares   map[uuid.UUID]int
	Digest   [2]byte
	Corner   [2]int32
	Extra    json.RawMessage
	Schema   *descriptorpb.DescriptorProto // which contains itself
	Margin   int                           `json:"-"`
	Done     chan struct{}                 `topo:"-"`
}

// MarshalBinary is not the stream's format, so no connector may use it.
func (Sale) MarshalBinary() ([]byte, error) { return nil, errors.ErrUnsupported }

// UnmarshalBinary is like MarshalBinary.
func (*Sale) UnmarshalBinary([]byte) error { return errors.ErrUnsupported }

// Samples returns a sale that has all that it may, and one that has as little.
func Samples() []Sale {
	id, other := uuid.MustParse("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), uuid.MustParse("00000000-0000-4000-8000-000000000002")
	at, money := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), decimal.RequireFromString
	return []Sale{{
		ID: id, Audit: Audit{at, 7}, Total: money("-12345678901234567890.123456789"),
		Coupon: uuid.NullUUID{UUID: other, Valid: true}, Discount: decimal.NewNullDecimal(money("0.1")), Note: sql.NullString{String: "=gift", Valid: true},
		Lines: []Line{{"tea", money("1.05")}}, Refunds: []decimal.Decimal{money("0.3"), money("-2")}, Shares: map[uuid.UUID]int{other: 1},
		Digest: [2]byte{1, 255}, Corner: [2]int32{3, -4}, Extra: json.RawMessage(`[1]`),
		Schema: &descriptorpb.DescriptorProto{Name: new("outer"), NestedType: []*descriptorpb.DescriptorProto{{Name: new("inner")}}},
		Margin: 9,
	}, {
		ID: other, Audit: Audit{PlacedAt: at}, Extra: json.RawMessage(`{}`),
	}}
}

// AfterJSON returns the samples without what encoding/json leaves out.
func AfterJSON() []Sale {
	sales := Samples()
	sales[0].Margin = 0
	return sales
}

// Diff is empty if the sales are the same, but for empty lists and maps that are nil.
func Diff(want, got []Sale) string {
	return cmp.Diff(want, got, protocmp.Transform(), cmpopts.EquateEmpty())
}
