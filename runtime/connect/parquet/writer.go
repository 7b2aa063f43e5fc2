package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

const (
	// A row group is in memory, compressed, until it has reached either limit.
	groupRows  = 1 << 20
	groupBytes = 32 << 20
	// batchBytes of staged rows go to parquet-go at once.
	batchBytes = 32 << 10
	// dictionaryBytes is where a column of strings goes on without its dictionary.
	dictionaryBytes = 1 << 20
)

// writeFile converts staged rows.
func writeFile(dst io.Writer, header []byte, rows io.Reader, codec compress.Codec) error {
	var h stagedHeader
	if err := json.Unmarshal(header, &h); err != nil || h.Version != stagedVersion {
		return fmt.Errorf("the rows were not staged by this release of package parquet: their header is %.60q", header)
	}
	root := column{Kind: record.KindStruct, Children: h.Columns}
	node, err := root.node()
	if err != nil {
		return fmt.Errorf("the rows were not staged by this release of package parquet: %w", err)
	}
	s := new(shredder)
	plan := s.plan(&root, 0)
	// Every reader takes pages of version 1, and none uses the bounds in their headers.
	w := pq.NewWriter(dst, pq.NewSchema("schema", node), pq.Compression(codec),
		pq.DataPageVersion(1), pq.DataPageStatistics(false), pq.DictionaryMaxBytes(dictionaryBytes))
	if s.durations != nil {
		list, _ := json.Marshal(s.durations) // of integers
		w.SetKeyValueMetadata(durationsKey, string(list))
	}
	staged := bufio.NewReaderSize(rows, batchBytes)
	for rowsInGroup, groupStart := 0, w.Size(); ; {
		n, err := s.readBatch(staged, plan)
		if err != nil {
			return err
		} else if n == 0 {
			return w.Close()
		}
		for i, values := range s.leaves {
			if _, err := w.ColumnWriters()[i].WriteRowValues(values); err != nil {
				return err
			}
			s.leaves[i] = values[:0]
		}
		if rowsInGroup += n; rowsInGroup >= groupRows || w.Size()-groupStart >= groupBytes {
			if err := w.Flush(); err != nil {
				return err
			}
			rowsInGroup, groupStart = 0, w.Size()
		}
	}
}

// A shredder takes staged rows apart into their leaves' values, with repetition and
// definition levels as in Dremel.
type shredder struct {
	leaves    [][]pq.Value
	durations []int // the leaves that are
	batch     []byte
	row       stagedRow
}

// A shredPlan places a column in the file.
type shredPlan struct {
	*column
	parts    []shredPlan
	from, to int // its leaves
	depth    int // how many lists and maps it is or is in
}

func (s *shredder) plan(c *column, depth int) shredPlan {
	if c.Kind == record.KindList || c.Kind == record.KindMap {
		depth++
	}
	p := shredPlan{column: c, from: len(s.leaves), depth: depth}
	for i := range c.Children {
		p.parts = append(p.parts, s.plan(&c.Children[i], depth))
	}
	if c.Kind == record.KindDuration {
		s.durations = append(s.durations, p.from)
	}
	if p.parts == nil {
		s.leaves = append(s.leaves, nil)
	}
	p.to = len(s.leaves)
	return p
}

// readBatch returns how many rows it has added to the leaves. Their values point into s.batch.
func (s *shredder) readBatch(staged *bufio.Reader, root shredPlan) (rows int, err error) {
	for s.batch = s.batch[:0]; len(s.batch) < batchBytes; rows++ {
		prefix, err := staged.Peek(lengthSize)
		if errors.Is(err, io.EOF) && len(prefix) == 0 {
			break
		} else if err != nil {
			return 0, cutShort(err)
		}
		start, size := len(s.batch), binary.LittleEndian.Uint32(prefix)
		if size > maxRowSize {
			return 0, errStagedRow
		}
		s.batch = slices.Grow(s.batch, lengthSize+int(size))[:start+lengthSize+int(size)]
		if _, err := io.ReadFull(staged, s.batch[start:]); err != nil {
			return 0, cutShort(err)
		}
		s.row = stagedRow{rest: s.batch[start+lengthSize:]}
		if s.shred(&root, 0, 0); s.row.isDamaged || len(s.row.rest) > 0 {
			return 0, errStagedRow
		}
	}
	return rows, nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errStagedRow
	}
	return err
}

func (s *shredder) shred(p *shredPlan, repetition, definition int) {
	if p.Optional {
		if s.row.uvarint() == 0 {
			s.addAbsent(p, repetition, definition)
			return
		}
		definition++
	}
	switch p.Kind {
	case record.KindStruct:
		s.shredParts(p, repetition, definition)
	case record.KindList, record.KindMap:
		n := s.row.count()
		if n == 0 {
			s.addAbsent(p, repetition, definition)
		}
		for i := 0; i < n && !s.row.isDamaged; i, repetition = i+1, p.depth {
			s.shredParts(p, repetition, definition+1)
		}
	default:
		s.leaves[p.from] = append(s.leaves[p.from], s.scalar(p.column).Level(repetition, definition, p.from))
	}
}

func (s *shredder) shredParts(p *shredPlan, repetition, definition int) {
	for i := range p.parts {
		s.shred(&p.parts[i], repetition, definition)
	}
}

func (s *shredder) addAbsent(p *shredPlan, repetition, definition int) {
	for i := p.from; i < p.to; i++ {
		s.leaves[i] = append(s.leaves[i], pq.NullValue().Level(repetition, definition, i))
	}
}

func (s *shredder) scalar(c *column) pq.Value {
	switch r := &s.row; c.Kind {
	case record.KindBool:
		return pq.BooleanValue(r.uvarint() != 0)
	case record.KindInt, record.KindDuration:
		return integerValue(r.varint(), cmp.Or(c.Bits, 64))
	case record.KindUint:
		return integerValue(int64(r.uvarint()), c.Bits)
	case record.KindFloat:
		if c.Bits == 32 {
			return pq.FloatValue(math.Float32frombits(binary.LittleEndian.Uint32(r.bytes(4))))
		}
		return pq.DoubleValue(math.Float64frombits(binary.LittleEndian.Uint64(r.bytes(8))))
	case record.KindTime:
		seconds := r.varint()
		return pq.Int64Value(seconds*int64(time.Second/c.Unit) + int64(r.uvarint())/int64(c.Unit))
	default:
		return pq.ByteArrayValue(r.bytes(r.count()))
	}
}

func integerValue(n int64, bits int) pq.Value {
	if bits < 64 {
		return pq.Int32Value(int32(n))
	}
	return pq.Int64Value(n)
}
