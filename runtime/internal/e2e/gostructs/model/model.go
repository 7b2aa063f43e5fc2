// Package model stands for a team's own types. It knows nothing of topoc.
package model

import (
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
)

// A UserID is a long by another name.
type UserID int64

// A Payment needs no copy.
type Payment struct {
	ID     uuid.UUID
	Amount decimal.Decimal
}

// Audit is embedded.
type Audit struct {
	PlacedAt time.Time
	Trace    *string `topo:"-"`
}

// An Item has a field that does not travel, and that other packages cannot clear.
type Item struct {
	SKU   string
	Count int
	note  []byte `topo:"-"`
}

// WithNote returns i with a note.
func (i Item) WithNote(note string) Item {
	i.note = []byte(note)
	return i
}

// A Customer is nested.
type Customer struct {
	ID    UserID
	Email Email
}

// An Order is a stream.
type Order struct {
	Audit
	Payment Payment
	Buyer   Customer `json:"customer"`
	Items   []Item
	Changed *fieldmaskpb.FieldMask
}

// ErrNoAt is from an [Email] that cannot be marshalled.
var ErrNoAt = errors.New("no at sign")

// BadEmail fails with [ErrNoAt].
var BadEmail = Email{"nobody"}

// An Email marshals itself, and has no pointer but that of a private string.
type Email struct{ address string }

// EmailOf returns the address of a user.
func EmailOf(user string) Email { return Email{user + "@example.com"} }

// MarshalBinary returns the address.
func (e Email) MarshalBinary() ([]byte, error) {
	if e == BadEmail {
		return nil, ErrNoAt
	}
	return []byte(e.address), nil
}

// UnmarshalBinary sets the address.
func (e *Email) UnmarshalBinary(b []byte) error {
	e.address = string(b)
	return nil
}
