package file

import (
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// optionNames lets the errors of package record advise this package's options.
var optionNames = record.OptionNames{
	DayFirst: "file.DayFirst", MonthFirst: "file.MonthFirst",
	DecimalPoint: "file.DecimalPoint", DecimalComma: "file.DecimalComma",
	Location: "file.TimeZone", TimeLayout: "file.TimeLayout",
	Columns: "file.Column", Optional: "file.Optional",
}

// csvRows adds what is particular to CSV files to [record.Rows].
type csvRows[T any] struct {
	record.Rows[T]
	keepApostrophes bool
	unguarded       int
}

func newCSVRows[T any](o *readOptions) (*csvRows[T], error) {
	rows, err := record.NewRows[T](o.cells)
	if err != nil {
		return nil, err
	}
	return &csvRows[T]{Rows: *rows, keepApostrophes: o.keepApostrophes}, nil
}

// Decode first drops the apostrophes that guard formulas. It leaves cells unchanged.
func (r *csvRows[T]) Decode(cells []string, t *T) error {
	r.unguarded = -1
	for at, cell := range cells {
		if r.keepApostrophes || !strings.HasPrefix(cell, "'") || !r.Reads(at) {
			continue
		}
		if bare := record.UnguardFormula(cell); bare != cell {
			if r.unguarded < 0 {
				cells, r.unguarded = slices.Clone(cells), at
			}
			cells[at] = bare
		}
	}
	return r.Rows.Decode(cells, t)
}

// Unguarded returns the first cell from which the last Decode took an apostrophe, or -1.
func (r *csvRows[T]) Unguarded() int { return r.unguarded }
