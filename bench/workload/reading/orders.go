// Package reading reads a file of orders, as JSON Lines or as CSV, on one task.
package reading

//go:generate go tool topoc generate

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// A Total depends on every field of the orders that were added to it.
type Total struct{ Orders, Sum int64 }

// Add counts an order.
func (t *Total) Add(o *Order) {
	t.Orders++
	t.Sum += o.ID + int64(len(o.Customer)+len(o.Item)) + int64(o.Quantity) + int64(math.Float64bits(o.Price)) + o.At.UnixNano()
	if o.Paid {
		t.Sum++
	}
}

// A Format is a way to write orders.
type Format struct{ header, row string }

// The formats. In CSV, one item in eight needs quotes.
var (
	JSONLines = Format{row: `{"id":%d,"customer":%q,"item":%q,"quantity":%d,"price":%v,"paid":%t,"at":%q}` + "\n"}
	CSV       = Format{header: "id,customer,item,quantity,price,paid,at\n", row: "%d,%s,%s,%d,%v,%t,%s\n"}
)

var items = []string{"desk lamp", "notebook", "fountain pen", "café chair", "bookshelf", "extension cable", "rug", "nuts, bolts and washers"}

// RandomOrder makes up the order that has an index.
func RandomOrder(random *rand.Rand, index int64) Order {
	return Order{
		ID: 1_000_000 + index, Item: items[random.IntN(len(items))], Customer: fmt.Sprint("customer-", random.IntN(100_000)),
		Quantity: 1 + random.Int32N(20), Price: float64(random.IntN(100_000)) / 100, Paid: random.IntN(4) > 0,
		At: time.Unix(1_770_000_000+index, 0).UTC(),
	}
}

// Write makes a file of n orders, which are the same each time.
func (f Format) Write(path string, n int64) (total Total, err error) {
	file, err := os.Create(path)
	if err != nil {
		return total, err
	}
	w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	_, _ = w.WriteString(f.header) // Flush reports any error
	for i := range n {
		o := RandomOrder(random, i)
		total.Add(&o)
		if f == CSV && strings.Contains(o.Item, ",") {
			o.Item = `"` + o.Item + `"`
		}
		_, _ = fmt.Fprintf(w, f.row, o.ID, o.Customer, o.Item, o.Quantity, o.Price, o.Paid, o.At.Format(time.RFC3339))
	}
	return total, errors.Join(w.Flush(), file.Close())
}
