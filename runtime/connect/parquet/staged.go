package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// A staged file is stored data. Its header is a stagedHeader on a line, and each row is
// its length in four bytes and then its columns' values:
//
//	optional          0 for nil, or 1 and the value
//	bool              0 or 1
//	int, duration     a varint
//	uint              a uvarint
//	float             its 4 or 8 bytes
//	time              a varint of Unix seconds, and a uvarint of nanoseconds
//	string, bytes, text, json   a uvarint length, and the bytes
//	list, map         a uvarint count, and each element, or key and value
//	struct            its fields
//
// Numbers of a fixed size are little-endian.
const (
	stagedVersion = 1
	lengthSize    = 4
	// maxRowSize keeps pages far below the 2 GiB that Parquet allows.
	maxRowSize = 64 << 20
)

type stagedHeader struct {
	Version int      `json:"parquet_rows"`
	Columns []column `json:"columns"`
}

// A column is a [record.Node] as it is stored.
type column struct {
	Name     string        `json:"name,omitempty"`
	Kind     record.Kind   `json:"kind"`
	Bits     int           `json:"bits,omitempty"`
	Unit     time.Duration `json:"unit,omitempty"` // of a time in the finished file
	Optional bool          `json:"optional,omitempty"`
	Children []column      `json:"children,omitempty"`
}

func describe(n record.Node, timeUnit time.Duration) column {
	c := column{Name: n.Name, Kind: n.Kind, Bits: n.Bits, Optional: n.Optional}
	if n.Kind == record.KindTime {
		c.Unit = timeUnit
	}
	for _, child := range n.Children {
		c.Children = append(c.Children, describe(child, timeUnit))
	}
	return c
}

// A stager encodes rows. It refuses all that a Parquet file cannot hold, so that no
// conversion fails for a row's sake.
type stager struct {
	row, text []byte
	limit     int // of len(row)
}

var errTooLarge = fmt.Errorf("the tuple is over the limit of %d MiB for a row", maxRowSize>>20)

func (s *stager) appendRow(dst []byte, root *column, tuple record.Value) ([]byte, error) {
	start := len(dst) + lengthSize
	s.row, s.limit = binary.LittleEndian.AppendUint32(dst, 0), start+maxRowSize
	path, err := s.add(root, tuple)
	row := s.row
	if s.row = nil; cap(s.text) > 1<<20 {
		s.text = nil
	}
	if err != nil {
		return dst, inField(path[1:], err)
	}
	binary.LittleEndian.PutUint32(row[len(dst):], uint32(len(row)-start))
	return row, nil
}

// add returns the path within v of any fault.
func (s *stager) add(c *column, v record.Value) (path string, err error) {
	if c.Optional {
		var isPresent bool
		v, isPresent = v.Open()
		if s.addBool(isPresent); !isPresent {
			return "", s.checkSize(0)
		}
	}
	switch c.Kind {
	case record.KindStruct:
		for i := range c.Children {
			if path, err := s.add(&c.Children[i], v.Field(i)); err != nil {
				return "." + c.Children[i].Name + path, err
			}
		}
	case record.KindList:
		s.row = binary.AppendUvarint(s.row, uint64(v.Len()))
		for i := range v.Len() {
			if path, err := s.add(&c.Children[0], v.Index(i)); err != nil {
				return "[" + strconv.Itoa(i) + "]" + path, err
			}
		}
	case record.KindMap:
		return s.addMap(c, v)
	default:
		if err := s.addScalar(c, v); err != nil {
			return "", err
		}
	}
	return "", s.checkSize(0)
}

func (s *stager) addMap(c *column, v record.Value) (path string, err error) {
	s.row = binary.AppendUvarint(s.row, uint64(v.Len()))
	for key, value := range v.Entries() {
		if _, err := s.add(&c.Children[0], key); err != nil {
			return "[key]", err
		}
		if path, err := s.add(&c.Children[1], value); err != nil {
			text, _ := key.AppendText(nil) // it has just been written
			return fmt.Sprintf("[%.48q]%s", text, path), err
		}
	}
	return "", s.checkSize(0)
}

func (s *stager) checkSize(more int) error {
	if len(s.row)+more > s.limit {
		return errTooLarge
	}
	return nil
}

func (s *stager) addBool(b bool) {
	if s.row = append(s.row, 0); b {
		s.row[len(s.row)-1] = 1
	}
}

func (s *stager) addScalar(c *column, v record.Value) error {
	switch c.Kind {
	case record.KindBool:
		s.addBool(v.Bool())
	case record.KindInt, record.KindDuration:
		s.row = binary.AppendVarint(s.row, v.Int())
	case record.KindUint:
		s.row = binary.AppendUvarint(s.row, v.Uint())
	case record.KindFloat:
		if c.Bits == 32 {
			s.row = binary.LittleEndian.AppendUint32(s.row, math.Float32bits(float32(v.Float())))
		} else {
			s.row = binary.LittleEndian.AppendUint64(s.row, math.Float64bits(v.Float()))
		}
	case record.KindTime:
		t := v.Time()
		if most := math.MaxInt64 / int64(time.Second/c.Unit); t.Unix() >= most || t.Unix() < -most {
			return fmt.Errorf("%s is outside the years %d to %d, which a timestamp in units of %v holds",
				t.Format(time.RFC3339), time.Unix(-most, 0).UTC().Year()+1, time.Unix(most, 0).UTC().Year()-1, c.Unit)
		}
		s.row = binary.AppendUvarint(binary.AppendVarint(s.row, t.Unix()), uint64(t.Nanosecond()))
	default:
		return s.addText(c, v)
	}
	return nil
}

func (s *stager) addText(c *column, v record.Value) (err error) {
	if s.text, err = v.AppendText(s.text[:0]); err != nil {
		return err
	}
	if err := s.checkSize(len(s.text)); err != nil {
		return err
	}
	if c.Kind != record.KindBytes && !utf8.Valid(s.text) {
		// DuckDB would refuse the whole file.
		return fmt.Errorf("%.48q is not UTF-8, as a Parquet string must be; declare the field bytes, or use strings.ToValidUTF8", s.text)
	}
	s.row = append(binary.AppendUvarint(s.row, uint64(len(s.text))), s.text...)
	return nil
}

var errStagedRow = errors.New("a staged row is damaged")

// A stagedRow is what is left of one. After a fault it gives zeros.
type stagedRow struct {
	rest      []byte
	isDamaged bool
}

func (r *stagedRow) fail() { r.rest, r.isDamaged = nil, true }

func (r *stagedRow) uvarint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *stagedRow) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads how many bytes or elements follow. An element takes at least a byte.
func (r *stagedRow) count() int {
	n := r.uvarint()
	if n > uint64(len(r.rest)) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *stagedRow) bytes(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}
