package parquet

import (
	"errors"
	"fmt"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// An Option changes how [Read] reads.
type Option struct{ apply func(*options) error }

type options struct {
	follow       bool
	onBad        func(BadRow) error
	durationUnit time.Duration
	fields       record.Options
}

func newOptions(opts []Option) (*options, error) {
	o := &options{fields: record.Options{
		Columns: map[string]string{},
		Names:   record.OptionNames{Columns: "parquet.Column", Optional: "parquet.Optional", Location: "parquet.TimeZone"},
	}}
	for _, opt := range opts {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(o); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func setting(set func(*options)) Option {
	return Option{func(o *options) error {
		set(o)
		return nil
	}}
}

// Follow keeps looking for new files, and reads each once it is complete. A path
// need not name anything yet.
func Follow() Option { return setting(func(o *options) { o.follow = true }) }

// OnBadRow gives handle each row that does not fit the stream, instead of ending the
// run. It is called from Next, and may emit. An error from it ends the run.
func OnBadRow(handle func(BadRow) error) Option {
	return setting(func(o *options) { o.onBad = handle })
}

// Column reads a field, named as it is declared, from a column that has another name.
func Column(field, column string) Option {
	return setting(func(o *options) { o.fields.Columns[field] = column })
}

// Optional lets files lack the columns of fields, which then have their zero value. A
// nested field is listed as "address.zip".
func Optional(fields ...string) Option {
	return setting(func(o *options) { o.fields.Optional = append(o.fields.Optional, fields...) })
}

// TimeZone sets the zone of dates, and of timestamps that are not adjusted to UTC. The default is UTC.
func TimeZone(loc *time.Location) Option {
	return Option{func(o *options) error {
		if loc == nil {
			return errors.New("parquet.TimeZone: the location is nil")
		}
		o.fields.Location = loc
		return nil
	}}
}

// DurationUnit says what integers count, when a duration is read from a file that does not say.
func DurationUnit(unit time.Duration) Option {
	return Option{func(o *options) error {
		if unit <= 0 {
			return fmt.Errorf("parquet.DurationUnit(%v): the unit must be positive", unit)
		}
		o.durationUnit = unit
		return nil
	}}
}

// A BadRow is a row with a value that its field cannot hold. It is also the error that
// ends a run with no [OnBadRow] handler.
type BadRow struct {
	Path string // as it was named or matched
	Row  int64  // in the file, from 1
	Err  error
}

// Error returns the place and the cause.
func (b BadRow) Error() string { return fmt.Sprintf("%s: row %d: %v", b.Path, b.Row, b.Err) }

// Unwrap returns the cause.
func (b BadRow) Unwrap() error { return b.Err }
