package file

import "io"

// A Format gives the files of a [PartitionedSink] their bytes. A file is staged as
// the header and then the rows, and is published as that unless the format is also
// a [Converter]. A task's format is never called concurrently.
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
