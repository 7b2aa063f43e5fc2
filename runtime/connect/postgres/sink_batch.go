package postgres

import (
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// A batch is what a checkpoint holds of the rows. It describes itself, so it can still be stored
// after the table or the stream has changed.
type batch struct {
	Columns []batchColumn `json:"columns,omitempty"`
	// Rows is in COPY's binary format, which the server reads in under half the time of text. A row is
	// a 16-bit count of its cells, and a cell is a 32-bit length, or -1 for NULL, and then its bytes.
	Rows []byte `json:"rows,omitempty"`
}

type batchColumn struct {
	Name string `json:"name"`
	Form form   `json:"form"`
}

func namesOf(columns []batchColumn) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// A form is the type in whose binary format a column's cells are. Values of all other types are text.
type form string

const (
	textForm   form = "text"
	boolForm   form = "bool"
	int2Form   form = "int2"
	int4Form   form = "int4"
	int8Form   form = "int8"
	float4Form form = "float4"
	float8Form form = "float8"
	timeForm   form = "timestamptz"
	byteaForm  form = "bytea"
)

// forms has the column types that read a form as it is.
var forms = map[uint32]form{
	pgtype.TextOID: textForm, pgtype.VarcharOID: textForm, pgtype.BPCharOID: textForm, pgtype.JSONOID: textForm,
	pgtype.BoolOID: boolForm, pgtype.ByteaOID: byteaForm,
	pgtype.Int2OID: int2Form, pgtype.Int4OID: int4Form, pgtype.Int8OID: int8Form,
	pgtype.Float4OID: float4Form, pgtype.Float8OID: float8Form,
	pgtype.TimestamptzOID: timeForm, pgtype.TimestampOID: timeForm,
}

// form returns the one that the column reads as it is, if any.
func (c *column) form() form {
	if c.isArray {
		return ""
	}
	return forms[c.baseOID]
}

const (
	nullLength = math.MaxUint32
	// timeOrigin is the Unix time of the year 2000, from which a timestamp counts microseconds.
	timeOrigin = 946_684_800
)

var bigEndian = binary.BigEndian

// appendText appends the text from which the server reads the same value as from the cell.
func (f form) appendText(dst, cell []byte) []byte {
	switch f {
	case boolForm:
		return strconv.AppendBool(dst, cell[0] != 0)
	case int2Form:
		return strconv.AppendInt(dst, int64(int16(bigEndian.Uint16(cell))), 10)
	case int4Form:
		return strconv.AppendInt(dst, int64(int32(bigEndian.Uint32(cell))), 10)
	case int8Form:
		return strconv.AppendInt(dst, int64(bigEndian.Uint64(cell)), 10)
	case float4Form:
		return appendFloat(dst, float64(math.Float32frombits(bigEndian.Uint32(cell))), 32)
	case float8Form:
		return appendFloat(dst, math.Float64frombits(bigEndian.Uint64(cell)), 64)
	case timeForm:
		micros := int64(bigEndian.Uint64(cell))
		return appendTime(dst, time.Unix(timeOrigin+micros/1e6, micros%1e6*1e3))
	case byteaForm:
		return appendBytea(dst, cell)
	default:
		return append(dst, cell...)
	}
}

// beginCell leaves room for a length, which endCell fills in.
func beginCell(dst []byte) (_ []byte, start int) {
	return bigEndian.AppendUint32(dst, nullLength), len(dst) + 4
}

func endCell(dst []byte, start int) { bigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start)) }

// cutCell returns a nil cell for NULL.
func cutCell(data []byte) (cell, rest []byte) {
	length := bigEndian.Uint32(data)
	if length == nullLength {
		return nil, data[4:]
	}
	return data[4 : 4+length], data[4+length:]
}

// cells yields each cell of each row, with the index of its column.
func cells(rows []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for len(rows) > 0 {
			count := int(bigEndian.Uint16(rows))
			rows = rows[2:]
			for i := range count {
				var cell []byte
				if cell, rows = cutCell(rows); !yield(i, cell) {
					return
				}
			}
		}
	}
}

// firstRows returns the rows that fit in size, and one if none does.
func firstRows(rows []byte, size int) (part []byte, count int) {
	for rest := rows; len(rest) > 0; count++ {
		cellCount := bigEndian.Uint16(rest)
		rest = rest[2:]
		for range cellCount {
			_, rest = cutCell(rest)
		}
		if count > 0 && len(rows)-len(rest) > size {
			break
		}
		part = rows[:len(rows)-len(rest)]
	}
	return part, count
}
