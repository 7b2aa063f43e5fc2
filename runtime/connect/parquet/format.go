package parquet

import (
	"encoding/json"
	"io"
	"time"

	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// A FormatOption changes the files of [NewFormat].
type FormatOption struct{ apply func(*formatConfig) }

type formatConfig struct{ timeUnit time.Duration }

// Nanoseconds writes times in nanoseconds, not microseconds. Times outside the years 1678
// to 2261, such as the zero time, are then rejected, and not every reader takes the files.
func Nanoseconds() FormatOption {
	return FormatOption{func(c *formatConfig) { c.timeUnit = time.Nanosecond }}
}

// NewFormat returns Parquet as a format for one task's [file.NewPartitionedSink]. Files
// are compressed with zstd, page by page.
//
// It rejects a tuple with a string that is not UTF-8, a time that is out of range, a
// value that fails to marshal, or more than 64 MiB in all.
func NewFormat[T any](opts ...FormatOption) (file.Format[T], error) {
	config := formatConfig{timeUnit: time.Microsecond}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&config)
		}
	}
	tree, err := record.NewTree[T](record.Options{})
	if err != nil {
		return nil, err
	}
	root := describe(tree.Root, config.timeUnit)
	header, err := json.Marshal(stagedHeader{Version: stagedVersion, Columns: root.Children})
	return &stagedFormat[T]{tree: tree, root: root, header: append(header, '\n')}, err
}

type stagedFormat[T any] struct {
	tree   *record.Tree[T]
	root   column
	header []byte
	stager stager
	// parquet-go's own codec shares channels across the process, which is fatal under testing/synctest.
	codec zstd.Codec
}

func (f *stagedFormat[T]) Extension() string { return ".parquet" }
func (f *stagedFormat[T]) Header() []byte    { return f.header }

func (f *stagedFormat[T]) Append(dst []byte, tuple *T) ([]byte, error) {
	return f.stager.appendRow(dst, &f.root, f.tree.Value(tuple))
}

// Convert goes by the header alone, so rows keep the columns that they were staged with.
func (f *stagedFormat[T]) Convert(dst io.Writer, header []byte, rows io.Reader) error {
	return writeFile(dst, header, rows, &f.codec)
}
