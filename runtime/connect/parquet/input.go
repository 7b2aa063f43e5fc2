package parquet

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, and the magic again
	leastSize      = 4 + trailerSize
	// sumSize is how much of each end of a file its fingerprint covers. The footer
	// is at the end, with the sizes and bounds of the columns.
	sumSize = 64 << 10
)

// An input is an open Parquet file.
type input struct {
	*os.File
	parquet    *pq.File
	size, rows int64
	modified   time.Time
	sum        string
}

func openInput(name string) (*input, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	in := &input{File: f}
	if err := in.readFooter(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), f.Close())
	}
	return in, nil
}

func (in *input) readFooter() (err error) {
	head, tail, err := in.ends(sumSize)
	switch {
	case err != nil:
		return err
	case in.size == 0:
		return errors.New("the file is empty, so it is not Parquet")
	case bytes.HasPrefix(head, []byte(encryptedMagic)) && bytes.HasSuffix(tail, []byte(encryptedMagic)):
		return errors.New("the file is encrypted, which is not supported")
	case !bytes.HasPrefix(head, []byte(magic)):
		return fmt.Errorf("the file is not Parquet: it starts with %q, not %q", head[:min(len(head), 16)], magic)
	case in.size < leastSize || !bytes.HasSuffix(tail, []byte(magic)):
		return errors.New("the file has no Parquet footer: it is truncated, or still being written")
	}
	in.sum = in.fingerprint(head, tail)

	defer recoverDamage(&err)
	if err := in.checkFooter(int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:]))); err != nil {
		return damaged(err)
	}
	if in.parquet, err = pq.OpenFile(in.File, in.size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true)); err != nil {
		return damaged(err)
	}
	for _, group := range in.parquet.RowGroups() {
		if in.rows += group.NumRows(); group.NumRows() < 0 || in.rows < 0 {
			return damaged(fmt.Errorf("a row group has %d rows", group.NumRows()))
		}
	}
	if in.rows != in.parquet.NumRows() {
		return damaged(fmt.Errorf("it has %d rows, and its row groups have %d", in.parquet.NumRows(), in.rows))
	}
	return nil
}

func (in *input) fingerprint(head, tail []byte) string {
	sum := sha256.Sum256(slices.Concat(head, tail))
	return fmt.Sprintf("%d-%x", in.size, sum[:16])
}

// checkUnchanged notices a file that is written again in place, as pyarrow does it.
func (in *input) checkUnchanged() error {
	info, err := in.Stat()
	if err != nil || info.Size() == in.size && info.ModTime().Equal(in.modified) {
		return err
	}
	head, tail, err := in.ends(sumSize)
	if err != nil || in.fingerprint(head, tail) != in.sum {
		return errors.New("the file was changed while it was read")
	}
	return nil
}

// checkFooter passes over the footer's fields. parquet-go makes room for as many
// elements as a corrupt list claims, which can be more memory than there is.
func (in *input) checkFooter(size int64) error {
	if size > in.size-leastSize {
		return fmt.Errorf("its footer claims %d bytes", size)
	}
	footer := make([]byte, size)
	if _, err := in.ReadAt(footer, in.size-trailerSize-size); err != nil {
		return err
	}
	return thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(footer)).Decode(&struct{}{})
}

// ends notes the size and time, and returns up to n bytes from each end of the file.
func (in *input) ends(n int64) (head, tail []byte, err error) {
	info, err := in.Stat()
	if err != nil {
		return nil, nil, err
	}
	in.size, in.modified = info.Size(), info.ModTime()
	n = min(n, in.size)
	head, tail = make([]byte, n), make([]byte, n)
	if _, err = in.ReadAt(head, 0); err == nil {
		_, err = in.ReadAt(tail, in.size-n)
	}
	return head, tail, err
}

// isIncomplete reports whether a file may yet become Parquet, as DuckDB and pyarrow write
// under the final name. Any other fault is left for the reader to report.
func isIncomplete(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = f.Close() }()
	in := input{File: f}
	head, tail, err := in.ends(int64(len(magic)))
	return err == nil && bytes.HasPrefix([]byte(magic), head) && (in.size < leastSize || string(tail) != magic)
}

// damaged describes an error from decoding. It does not wrap it, as it may be io.EOF.
func damaged(err error) error {
	if _, isIO := errors.AsType[*fs.PathError](err); isIO {
		return err
	}
	return fmt.Errorf("the file is corrupt: %s", err.Error())
}

// recoverDamage is deferred around calls of parquet-go, which panics on some corrupt files.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(fmt.Errorf("%v", cause))
	}
}
