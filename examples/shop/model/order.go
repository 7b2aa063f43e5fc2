// Package model stands for the code that the shop's web servers have already. It knows nothing of topoc.
package model

import (
	"time"

	"github.com/shopspring/decimal"
)

// An OrderID is the number on the invoice.
type OrderID int64

// An Order is for one product.
type Order struct {
	ID    OrderID         `json:"id"`
	User  string          `json:"user"`
	SKU   string          `json:"sku"`
	Price decimal.Decimal `json:"price"`
	At    time.Time       `json:"at"`
}
