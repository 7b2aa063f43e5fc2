package postgres

import (
	"errors"
	"fmt"
	"math"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

var errOutOfRange = errors.New("the value is out of the range of the column's type")

// A field is one of the stream's, with its column and the form of its cells.
type field struct {
	record.Node
	column *column
	form   form
}

func newField(node record.Node, c *column) field {
	var isDirect bool // the value is the cell, with no conversion that could round it
	switch node.Kind {
	case record.KindBool, record.KindBytes, record.KindTime:
		isDirect = c.form() != ""
	case record.KindFloat:
		isDirect = c.form() == float8Form || c.form() == float4Form && node.Bits == 32
	case record.KindInt, record.KindDuration:
		isDirect = c.family == integerFamily
	default:
	}
	if isDirect {
		return field{node, c, c.form()}
	}
	return field{node, c, textForm}
}

// appendRow appends a row of a [batch], or returns why the tuple does not fit the columns.
func appendRow(dst []byte, fields []field, tuple record.Value) (_ []byte, err error) {
	dst = bigEndian.AppendUint16(dst, uint16(len(fields)))
	for i := range fields {
		var start int
		dst, start = beginCell(dst)
		v, present := tuple.Field(i), true
		if fields[i].Optional {
			v, present = v.Open()
		}
		if present {
			if dst, err = fields[i].appendCell(dst, v); err != nil {
				return nil, fmt.Errorf("field %s: %w", fields[i].Name, err)
			}
			endCell(dst, start)
		}
	}
	return dst, nil
}

func (f *field) appendCell(dst []byte, v record.Value) ([]byte, error) {
	switch f.form {
	case int8Form:
		return bigEndian.AppendUint64(dst, uint64(v.Int())), nil
	case int4Form:
		return bigEndian.AppendUint32(dst, uint32(v.Int())), checkRange(v.Int(), math.MaxInt32)
	case int2Form:
		return bigEndian.AppendUint16(dst, uint16(v.Int())), checkRange(v.Int(), math.MaxInt16)
	case float8Form:
		return bigEndian.AppendUint64(dst, math.Float64bits(v.Float())), nil
	case float4Form:
		return bigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float()))), nil
	case timeForm:
		t := v.Time()
		seconds := t.Unix() - timeOrigin
		return bigEndian.AppendUint64(dst, uint64(seconds*1e6+int64(t.Nanosecond()/1e3))), checkRange(seconds, math.MaxInt64/1_000_000-1)
	case boolForm:
		if v.Bool() {
			return append(dst, 1), nil
		}
		return append(dst, 0), nil
	case byteaForm:
		return v.AppendText(dst)
	default:
		return f.appendText(dst, v)
	}
}

func (f *field) appendText(dst []byte, v record.Value) ([]byte, error) {
	if f.column.isArray {
		return appendArray(dst, &f.Children[0], v, f.column.family)
	}
	return appendText(dst, &f.Node, v, f.column.family)
}

func checkRange(n, largest int64) error {
	if n > largest || n < -largest-1 {
		return errOutOfRange
	}
	return nil
}
