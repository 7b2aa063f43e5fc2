package file

import (
	"errors"
	"io"
)

// A Format gives the files of a [PartitionedSink] their bytes. A file is staged as
// the header and then the rows, and is published as that unless the format is also
// a [Converter]. A sink never calls its format concurrently, so give each its own.
type Format[T any] interface {
	// Extension ends the name of a finished file, as in ".csv".
	Extension() string
	// Header starts each staged file, and may be empty. Rows are never added to a
	// file that an earlier run began with another header or extension.
	Header() []byte
	// Append adds a tuple's row to dst. An error rejects that tuple alone.
	Append(dst []byte, tuple *T) ([]byte, error)
}

// A Converter is a [Format] whose files cannot be added to, such as Parquet. Its
// rows are staged in a form of its own, which its header should describe.
type Converter interface {
	// Convert writes a finished file, perhaps more than once for the same rows.
	//
	// After a restart, the header may be that of an earlier program with the same
	// extension. If Convert cannot read rows of that form it must fail, even if there
	// are none: the sink tries that first, and refuses to start.
	Convert(dst io.Writer, header []byte, rows io.Reader) error
}

// JSONLinesFormat returns the format of [NewJSONLinesSink], with the extension .jsonl.
func JSONLinesFormat[T any]() Format[T] {
	rows, err := jsonLinesFormat[T](sinkConfig{})
	return textFormat[T]{rows, ".jsonl", err}
}

// CSVFormat returns the format of [NewCSVSink], with the extension .csv. Each file has
// the header. The only option that applies is [AllowFormulas].
func CSVFormat[T any](opts ...SinkOption) Format[T] {
	config, _ := newSinkConfig(opts) // it only refuses what is refused here
	if config.overwrite || config.append {
		return textFormat[T]{err: errors.New("partitioned files are always new; leave out file.Overwrite() and file.Append()")}
	}
	rows, err := csvFormat[T](config)
	return textFormat[T]{rows, ".csv", err}
}

type textFormat[T any] struct {
	rows      rowFormat[T]
	extension string
	err       error // for the sink's constructor to report
}

func (f textFormat[T]) Extension() string { return f.extension }

func (f textFormat[T]) Header() []byte { return []byte(f.rows.header) }

func (f textFormat[T]) Append(dst []byte, tuple *T) ([]byte, error) {
	if f.err != nil {
		return dst, f.err
	}
	return f.rows.appendRow(dst, tuple)
}
