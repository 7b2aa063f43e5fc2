package file

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
	"github.com/topoc-dev/topoc/runtime/connect/record"
)

const defaultMaxRecordSize = 64 << 20

// An Option changes how a spout reads. A spout ignores those that do not concern
// its format.
type Option struct{ apply func(*readOptions) error }

type readOptions struct {
	text      text.Config
	onBad     func(BadRecord) error
	delimiter rune // 0 to find it from the header
	cells     record.Options

	noHeader, noQuotes               bool
	dropApostrophes, keepApostrophes bool
}

func newReadOptions(opts []Option) (*readOptions, error) {
	o := &readOptions{text: text.Config{Limit: defaultMaxRecordSize}, cells: record.Options{Names: optionNames}}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(o); err != nil {
			return nil, err
		}
	}
	if o.dropApostrophes && o.keepApostrophes {
		return nil, errors.New("file.DropApostrophes() and file.KeepApostrophes() exclude each other")
	}
	return o, nil
}

func setting(set func(*readOptions)) Option {
	return Option{func(o *readOptions) error {
		set(o)
		return nil
	}}
}

// Follow keeps reading files as they grow, through rotation and truncation, and
// reads new matches of a glob. A last line waits for its line end, unless it is a
// whole JSON object.
func Follow() Option { return setting(func(o *readOptions) { o.text.Follow = true }) }

// OnBadRecord gives handle each record that cannot be read, instead of ending the
// run. It is called from Next, and may emit. An error from it ends the run.
func OnBadRecord(handle func(BadRecord) error) Option {
	return setting(func(o *readOptions) { o.onBad = handle })
}

// MaxRecordSize makes a record of more than n bytes a bad one. The default is 64 MiB.
func MaxRecordSize(n int) Option {
	return Option{func(o *readOptions) error {
		if n < 1 {
			return fmt.Errorf("file.MaxRecordSize(%d): the size must be positive", n)
		}
		o.text.Limit = n
		return nil
	}}
}

// Encoding names the encoding of files that have no byte order mark, such as
// "windows-1252", "utf-16le" or "shift_jis". The default is UTF-8.
func Encoding(name string) Option {
	return Option{func(o *readOptions) (err error) {
		if o.text.Encoding, err = text.LookupEncoding(name); err != nil {
			return fmt.Errorf("file.Encoding: %w", err)
		}
		return nil
	}}
}

// Delimiter sets what separates CSV cells. By default the header decides between
// a comma, a semicolon, a tab and a vertical bar.
func Delimiter(r rune) Option {
	return Option{func(o *readOptions) error {
		if !canDelimit(r) {
			return fmt.Errorf("file.Delimiter(%q): that cannot separate cells", r)
		}
		o.delimiter = r
		return nil
	}}
}

// NoHeader reads CSV files that have no header: the columns are the fields, in
// the order of their declaration. Without [Delimiter], the first row decides
// between the usual ones.
func NoHeader() Option { return setting(func(o *readOptions) { o.noHeader = true }) }

// NoQuotes reads a quote in a CSV file as text, as most tab-separated files mean
// it. A cell then cannot hold the delimiter or a line break.
func NoQuotes() Option { return setting(func(o *readOptions) { o.noQuotes = true }) }

func canDelimit(r rune) bool {
	return r != 0 && r != '"' && r != '\r' && r != '\n' && r != utf8.RuneError && utf8.ValidRune(r)
}

// DayFirst reads 01/02/2024 as the first of February.
func DayFirst() Option { return setting(func(o *readOptions) { o.cells.DayFirst = true }) }

// MonthFirst reads 01/02/2024 as the second of January.
func MonthFirst() Option { return setting(func(o *readOptions) { o.cells.MonthFirst = true }) }

// DecimalPoint reads 1.234 as a fraction, and 1,234 as more than a thousand.
func DecimalPoint() Option { return setting(func(o *readOptions) { o.cells.DecimalPoint = true }) }

// DecimalComma reads 1,234 as a fraction, and 1.234 as more than a thousand.
func DecimalComma() Option { return setting(func(o *readOptions) { o.cells.DecimalComma = true }) }

// DropApostrophes reads the CSV cell '=1 as =1, which undoes what a sink does to
// a formula. That is the default too, but with a warning.
func DropApostrophes() Option { return setting(func(o *readOptions) { o.dropApostrophes = true }) }

// KeepApostrophes reads the CSV cell '=1 as it is.
func KeepApostrophes() Option {
	return setting(func(o *readOptions) { o.keepApostrophes = true })
}

// TimeZone sets the zone of times that name none. The default is UTC.
func TimeZone(loc *time.Location) Option {
	return Option{func(o *readOptions) error {
		if loc == nil {
			return errors.New("file.TimeZone: the location is nil")
		}
		o.cells.Location = loc
		return nil
	}}
}

// TimeLayout reads times with a layout of package [time], or as the numbers
// "unix", "unixmilli", "unixmicro" or "unixnano".
func TimeLayout(layout string) Option {
	return setting(func(o *readOptions) { o.cells.TimeLayout = layout })
}

// Column reads a field, named as it is declared, from the CSV column or the JSON
// key that has another name.
func Column(field, header string) Option {
	return setting(func(o *readOptions) {
		if o.cells.Columns == nil {
			o.cells.Columns = map[string]string{}
		}
		o.cells.Columns[field] = header
	})
}

// Optional lets the input leave fields out. They then have their zero value.
func Optional(fields ...string) Option {
	return setting(func(o *readOptions) { o.cells.Optional = append(o.cells.Optional, fields...) })
}
