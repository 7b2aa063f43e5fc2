package parquet

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// valueSize is about what a value takes in a tuple, besides its bytes.
const valueSize = 16

// A scanner steps the columns that are needed through a file, a row at a time.
type scanner struct {
	input  *input
	leaves []*leaf
	skip   int64 // rows before the first that is wanted
	group  int   // the next row group
	left   int64 // rows in the current one
}

// scan gives each leaf the values of the next row, which must exist, and returns their size.
func (s *scanner) scan(ctx context.Context) (size int, err error) {
	defer recoverDamage(&err)
	for s.left == 0 {
		if err := s.nextGroup(); err != nil {
			return 0, err
		}
	}
	for ; s.skip > 0; s.skip-- {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if _, err := s.nextRow(); err != nil {
			return 0, err
		}
	}
	return s.nextRow()
}

func (s *scanner) nextGroup() error {
	s.closePages()
	group, metadata := s.input.parquet.RowGroups()[s.group], &s.input.parquet.Metadata().RowGroups[s.group]
	if s.group++; group.NumRows() <= s.skip {
		s.skip -= group.NumRows()
		return nil
	}
	for _, l := range s.leaves {
		if err := s.checkChunk(l.column, &metadata.Columns[l.column.Index()]); err != nil {
			return fmt.Errorf("column %s: %w", l.name(), err)
		}
		l.pages, l.values, l.ahead = group.ColumnChunks()[l.column.Index()].Pages(), nil, nil
	}
	s.left = group.NumRows()
	return nil
}

func (s *scanner) nextRow() (size int, err error) {
	s.left--
	for _, l := range s.leaves {
		n, err := l.nextRow()
		if err == nil && s.left == 0 {
			err = l.checkEnd()
		}
		if err != nil {
			return 0, fmt.Errorf("column %s: %w", l.name(), damaged(err))
		}
		size += n
	}
	return size, nil
}

func (s *scanner) isRowUsedUp() bool {
	return !slices.ContainsFunc(s.leaves, func(l *leaf) bool { return len(l.row) > 0 })
}

func (s *scanner) closePages() {
	for _, l := range s.leaves {
		if l.pages != nil {
			_ = l.pages.Close() // it only returns buffers
			l.pages = nil
		}
	}
}

// checkChunk refuses what parquet-go would misread.
func (s *scanner) checkChunk(column *pq.Column, chunk *format.ColumnChunk) error {
	switch codec, first := chunk.MetaData.Codec, column.Compression().CompressionCodec(); {
	case chunk.FilePath != "":
		return fmt.Errorf("its values are in another file, %q", chunk.FilePath)
	case codec != first:
		return fmt.Errorf("its row groups are compressed with both %v and %v, which is not supported", first, codec)
	case codec == format.LZO || codec == format.Lz4:
		return fmt.Errorf("the compression %v is not supported; write the file with zstd, snappy, gzip, brotli or lz4_raw", codec)
	case codec == format.Lz4Raw:
		if err := checkLZ4(s.input, &chunk.MetaData); err != nil {
			return damaged(err)
		}
	}
	return nil
}

// checkLZ4 decompresses a chunk's pages. parquet-go takes a corrupt one for too
// large, and doubles its buffer until the process is out of memory.
func checkLZ4(file io.ReaderAt, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	pages := bufio.NewReader(io.NewSectionReader(file, start, chunk.TotalCompressedSize))
	headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var page, room []byte
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header format.PageHeader
		if err := headers.Decode(&header); err != nil {
			return err
		}
		page = slices.Grow(page[:0], int(header.CompressedPageSize))[:header.CompressedPageSize]
		if _, err := io.ReadFull(pages, page); err != nil {
			return err
		}
		block := page
		if header.Type == format.DataPageV2 {
			v2 := header.DataPageHeaderV2.V
			if v2.IsCompressed.Valid && !v2.IsCompressed.V {
				continue
			}
			block = page[v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength:]
		}
		room = slices.Grow(room[:0], int(header.UncompressedPageSize))[:header.UncompressedPageSize]
		if _, err := lz4.UncompressBlock(block, room); err != nil {
			return err
		}
	}
}

// A leaf reads the values of one column.
type leaf struct {
	column *pq.Column
	row    []pq.Value // what is left of the current row

	// Pages are left to the garbage collector, not released: a row's values point
	// into them, and a row may span several.
	pages          pq.Pages
	values         pq.ValueReader // of the current page
	ahead          []pq.Value
	buffer, joined []pq.Value
}

func (l *leaf) name() string { return strings.Join(l.column.Path(), ".") }

// hasMore reads ahead if need be.
func (l *leaf) hasMore() (bool, error) {
	for len(l.ahead) == 0 {
		if l.values == nil {
			page, err := l.pages.ReadPage()
			if err == io.EOF { //nolint:errorlint // One that is wrapped is a page that ends early.
				return false, nil
			} else if err != nil {
				return false, err
			}
			l.values = page.Values()
		}
		n, err := l.values.ReadValues(l.buffer)
		switch l.ahead = l.buffer[:n]; {
		case errors.Is(err, io.EOF):
			l.values = nil
		case err != nil:
			return false, err
		case n == 0:
			return false, io.ErrNoProgress
		}
	}
	return true, nil
}

func (l *leaf) nextRow() (size int, err error) {
	l.joined = l.joined[:0]
	for isRepeated := l.column.MaxRepetitionLevel() > 0; len(l.joined) == 0 || isRepeated; {
		more, err := l.hasMore()
		if err != nil {
			return 0, err
		}
		if !more || (l.ahead[0].RepetitionLevel() == 0) != (len(l.joined) == 0) {
			break
		}
		v := l.ahead[0]
		if size += valueSize; v.Kind() == pq.ByteArray || v.Kind() == pq.FixedLenByteArray {
			size += len(v.ByteArray())
		}
		l.joined, l.ahead = append(l.joined, v), l.ahead[1:]
	}
	if l.row = l.joined; len(l.row) == 0 {
		return 0, errors.New("it has fewer rows than its row group")
	}
	return size, nil
}

func (l *leaf) checkEnd() error {
	more, err := l.hasMore()
	if more {
		return errors.New("it has more rows than its row group")
	}
	return err
}
