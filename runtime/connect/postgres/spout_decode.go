package postgres

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// A row becomes a JSON object, which package record decodes. The server writes most values. Times,
// intervals and bytes, whose text depends on the session's settings, come in the binary format.

var (
	errInfinite   = errors.New("the value is infinite")
	errMonths     = errors.New("the interval has months or years, which have no fixed length")
	errTooLong    = errors.New("the interval is longer than the 292 years of a duration")
	errDimensions = errors.New("the array has more than one dimension")
	errNotJSON    = errors.New("the text is not JSON")
)

// binaryArrays has the types that come in the binary format, and their arrays.
var binaryArrays = map[uint32]uint32{
	pgtype.TimestamptzOID: pgtype.TimestamptzArrayOID, pgtype.TimestampOID: pgtype.TimestampArrayOID, pgtype.DateOID: pgtype.DateArrayOID,
	pgtype.IntervalOID: pgtype.IntervalArrayOID, pgtype.ByteaOID: pgtype.ByteaArrayOID,
	pgtype.Float4OID: pgtype.Float4ArrayOID, pgtype.Float8OID: pgtype.Float8ArrayOID,
}

// binaryKinds has the fields that take those types so. Integers do since a large float's text is not its exact value.
var binaryKinds = []record.Kind{record.KindTime, record.KindDuration, record.KindBytes, record.KindInt, record.KindUint}

// A fieldReader turns a column's values into JSON for a field.
type fieldReader struct {
	name    string
	label   []byte // the name as JSON, with its colon
	sql     string
	isText  bool // it is meant to be JSON, but the server has not checked that
	isArray bool
	binary  uint32 // the type, if the value is not JSON
	types   *pgtype.Map
}

func (c *column) isTime() bool { return c.family == timestampFamily || c.family == dateFamily }

// isNested reports whether a field is more than a value or a list of values, and so is read as JSON.
func isNested(f record.Node) bool {
	if f.Kind == record.KindList {
		f = f.Children[0]
	}
	return f.Kind == record.KindJSON || len(f.Children) > 0
}

// canRead allows what a sink may write, and other pairs that lose nothing.
func canRead(f record.Node, c *column) bool {
	switch {
	case isNested(f):
		return true
	case c.isArray && f.Kind == record.KindList:
		return canRead(f.Children[0], &column{family: c.family})
	case c.isArray:
		return false
	case f.Kind == record.KindString || f.Kind == record.KindText:
		return c.family != byteaFamily
	}
	return fits(f, c) || f.Kind == record.KindFloat && c.family == integerFamily
}

func newFieldReader(f record.Node, c *column) fieldReader {
	label, _ := json.Marshal(f.Name)
	r := fieldReader{name: f.Name, label: append(label, ':'), sql: "to_json(" + c.sql() + ")", isArray: c.isArray}
	kind, brackets := f.Kind, ""
	if c.isArray {
		brackets = "[]"
	}
	if c.isArray && kind == record.KindList {
		kind = f.Children[0].Kind
	}
	array, isBinary := binaryArrays[c.baseOID]
	switch {
	case isBinary && slices.Contains(binaryKinds, kind):
		r.sql, r.binary, r.types = c.sql()+"::"+c.baseType, c.baseOID, pgtype.NewMap()
		if c.isArray {
			r.binary = array
		}
	case c.isTime() || c.family == otherFamily: // whose cast to text may differ from how it is shown, as inet's does
	case kind == record.KindString || kind == record.KindText:
		r.sql = "to_json(" + c.sql() + "::text" + brackets + ")"
	case isNested(f) && c.family == textFamily && !c.isArray:
		r.sql, r.isText = c.sql()+"::text", true
	}
	return r
}

// rowJSON puts null for a value that has no JSON, and returns the first such fault.
func rowJSON(fields []fieldReader, values [][]byte) (object []byte, fault error) {
	size := 2
	for i, f := range fields {
		size += len(f.label) + len(values[i]) + 1
	}
	object = append(make([]byte, 0, size), '{')
	for i := range fields {
		if i > 0 {
			object = append(object, ',')
		}
		f := &fields[i]
		object = append(object, f.label...)
		if longer, err := f.appendValue(object, values[i]); err == nil {
			object = longer
		} else if object = append(object, "null"...); fault == nil {
			fault = fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return append(object, '}'), fault
}

func (f *fieldReader) appendValue(dst, value []byte) ([]byte, error) {
	switch {
	case value == nil:
		return append(dst, "null"...), nil
	case f.isText && !json.Valid(value):
		return nil, errNotJSON
	case f.binary == 0:
		return append(dst, value...), nil
	case f.isArray && len(value) >= 4 && binary.BigEndian.Uint32(value) > 1: // which pgx would flatten
		return nil, errDimensions
	}
	typ, _ := f.types.TypeForOID(f.binary)
	decoded, err := typ.Codec.DecodeValue(f.types, f.binary, pgtype.BinaryFormatCode, value)
	if err != nil {
		return nil, err
	}
	return appendDecoded(dst, decoded)
}

func appendDecoded(dst []byte, value any) (_ []byte, err error) {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...), nil
	case time.Time:
		if v = v.UTC(); v.Year() < 0 || v.Year() > 9999 {
			return nil, fmt.Errorf("the year %d is outside 0 to 9999", v.Year())
		}
		return append(v.AppendFormat(append(dst, '"'), time.RFC3339Nano), '"'), nil
	case float32:
		return appendWhole(dst, float64(v))
	case float64:
		return appendWhole(dst, v)
	case pgtype.Interval:
		return appendNanoseconds(dst, v)
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v), '"'), nil
	case []any:
		dst = append(dst, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = appendDecoded(dst, v[i])
		}
		return append(dst, ']'), err
	}
	return nil, errInfinite // for which pgx has a type of its own
}

func appendWhole(dst []byte, v float64) ([]byte, error) {
	if v != math.Trunc(v) || math.IsInf(v, 0) {
		return nil, fmt.Errorf("%v is not a whole number", v)
	}
	return strconv.AppendFloat(dst, v, 'f', 0, 64), nil
}

// appendNanoseconds takes a day for 24 hours, as the difference of two timestamps does.
func appendNanoseconds(dst []byte, v pgtype.Interval) ([]byte, error) {
	const most, day = math.MaxInt64 / 1000, 24 * 60 * 60 * 1_000_000 // in microseconds
	isWithin := func(n, limit int64) bool { return -limit <= n && n <= limit }
	micros := int64(v.Days)*day + v.Microseconds
	switch {
	case v.Months != 0:
		return nil, errMonths
	case !isWithin(int64(v.Days), most/day) || !isWithin(v.Microseconds, most) || !isWithin(micros, most):
		return nil, errTooLong
	}
	return strconv.AppendInt(dst, micros*1000, 10), nil
}
