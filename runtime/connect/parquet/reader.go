package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/topoc-dev/topoc/runtime/connect"
)

// A fetch ends at either limit.
const (
	fetchRows  = 1024
	fetchBytes = 1 << 20
)

// A reader emits the rows of one file.
type reader[T any] struct {
	*source[T]
	name    string
	input   *input
	scanner *scanner
	decode  decoder
	at      position

	fetched []fetchedRow[T]
	next    int
}

type fetchedRow[T any] struct {
	tuple T
	err   error
}

func (s *source[T]) open(split connect.Split[position]) (*reader[T], error) {
	in, err := openInput(split.Location)
	if err != nil {
		return nil, err
	}
	r := &reader[T]{source: s, name: split.Location, input: in, at: position{split.Position.Row, in.rows, in.sum}}
	switch {
	case r.at.Row > 0 && in.sum != split.Position.Sum:
		err = fmt.Errorf("the file was replaced after %d of its rows were read; put the old one back and give the new one another name, or start without the checkpoint", r.at.Row)
	case r.at.Row < in.rows:
		b := newBinder(in, s.options)
		r.decode, err = b.root(s.tree.Root, partitionsOf(r.name))
		r.scanner = &scanner{input: in, leaves: b.leaves, skip: r.at.Row}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.name, err), in.Close())
	}
	return r, nil
}

func (r *reader[T]) Fetch(ctx context.Context) error {
	n := int(min(fetchRows, r.at.Rows-r.at.Row))
	if n == 0 {
		return io.EOF
	}
	err := r.fetch(ctx, n)
	if err := cmp.Or(r.input.checkUnchanged(), err); err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return nil
}

func (r *reader[T]) fetch(ctx context.Context, n int) error {
	if r.fetched == nil {
		r.fetched = make([]fetchedRow[T], 0, n)
	}
	clear(r.fetched)
	r.fetched, r.next = r.fetched[:0], 0
	for size := 0; len(r.fetched) < n && size < fetchBytes; {
		rowSize, err := r.scanner.scan(ctx)
		if err != nil {
			return err
		}
		size += rowSize
		r.fetched = r.fetched[:len(r.fetched)+1]
		row := &r.fetched[len(r.fetched)-1]
		row.err = r.decode(r.tree.Value(&row.tuple))
		if errors.Is(row.err, errLevels) || row.err == nil && !r.scanner.isRowUsedUp() {
			return damaged(errLevels)
		}
	}
	return nil
}

func (r *reader[T]) Emit() (more bool, err error) {
	switch row := &r.fetched[r.next]; {
	case row.err == nil:
		r.out.Emit(row.tuple)
	case r.onBad == nil:
		return false, fmt.Errorf("%w (parquet.OnBadRow would pass over the row)", BadRow{r.name, r.at.Row + 1, row.err})
	default:
		if err := r.onBad(BadRow{r.name, r.at.Row + 1, row.err}); err != nil {
			return false, err
		}
	}
	r.next++
	r.at.Row++
	return r.next < len(r.fetched), nil
}

func (r *reader[T]) Position() position     { return r.at }
func (r *reader[T]) Extent() connect.Extent { return r.at.extent(r.input.size) }

func (r *reader[T]) Close() error {
	if r.scanner != nil {
		r.scanner.closePages()
	}
	return r.input.Close()
}
