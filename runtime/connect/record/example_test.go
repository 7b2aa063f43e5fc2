package record_test

import (
	"fmt"
	"log"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// Sale is what topoc generates for a stream.
type Sale struct {
	ItemID int64     `json:"item_id"`
	Price  float64   `json:"price"`
	At     time.Time `json:"at"`
	Note   *string   `json:"note"`
}

func ExampleJSON() {
	objects, err := record.NewJSON[Sale](record.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var sale Sale
	if err := objects.Decode([]byte(`{"itemId": "7", "price": 2.5, "at": "2026-03-01 10:00"}`), &sale); err != nil {
		log.Fatal(err)
	}
	object, err := objects.Append(nil, &sale)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(object))
	// Output: {"item_id":7,"price":2.5,"at":"2026-03-01T10:00:00Z","note":null}
}

func ExampleRows() {
	rows, err := record.NewRows[Sale](record.Options{DecimalComma: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := rows.SetHeader([]string{"At", "Item ID", "Price"}); err != nil {
		log.Fatal(err)
	}
	var sale Sale
	if err := rows.Decode([]string{"13.02.2026", "7", "1.234,50"}, &sale); err != nil {
		log.Fatal(err)
	}
	cells, err := rows.Encode(nil, &sale)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n%q\n", rows.Header(), cells)
	// Output:
	// ["item_id" "price" "at" "note"]
	// ["7" "1234.5" "2026-02-13T00:00:00Z" ""]
}

func ExampleTree() {
	tree, err := record.NewTree[Sale](record.Options{})
	if err != nil {
		log.Fatal(err)
	}
	sale := tree.Value(&Sale{ItemID: 7, Price: 2.5})
	for i, field := range tree.Root.Children {
		switch value, isPresent := sale.Field(i).Open(); {
		case !isPresent:
			fmt.Println(field.Name, "is NULL")
		case field.Kind == record.KindInt:
			fmt.Println(field.Name, "is the integer", value.Int())
		default:
			text, err := value.AppendText(nil)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("%s is the %s %s\n", field.Name, field.Kind, text)
		}
	}
	// Output:
	// item_id is the integer 7
	// price is the float 2.5
	// at is the time 0001-01-01T00:00:00Z
	// note is NULL
}

// A connector that offers one option gets advice about that one alone.
func ExampleOptionNames() {
	objects, err := record.NewJSON[Sale](record.Options{Names: record.OptionNames{Optional: "queue.Optional"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(objects.Decode([]byte(`{"item_id": 7, "price": 2.5}`), new(Sale)))
	// Output: field at: the key "at" is missing; allow that with queue.Optional
}
