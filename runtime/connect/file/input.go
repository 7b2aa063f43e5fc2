package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/connect/file/internal/text"
)

// A parser handles the next record of an input, or returns what
// [text.Reader.Line] did.
type parser func() error

// A format makes the parser of an input that has just been opened.
type format func(*input) (parser, error)

// An input is what the readers of files and of pipes share, and what a format sees.
type input struct {
	*source
	name  string // for messages
	at    position
	text  *text.Reader // nil while it is closed
	parse parser
	ended bool // the parser has passed the last record
}

func (in *input) begin(r *text.Reader) (err error) {
	in.text, in.ended = r, false
	in.parse, err = in.format(in)
	return err
}

func (in *input) Emit() (more bool, err error) {
	switch err := in.parse(); {
	case err == nil:
		return true, nil
	case errors.Is(err, text.ErrMore):
	case errors.Is(err, io.EOF):
		in.ended, in.at.Finished, in.at.Partial = true, true, false
	default:
		return false, in.explain(err)
	}
	return false, nil
}

// explain returns the error with which a failure of the input ends the run.
func (in *input) explain(err error) error {
	if h, ok := errors.AsType[handlerError](err); ok {
		return h.err
	}
	_, isBad := errors.AsType[BadRecord](err)
	_, isPath := errors.AsType[*fs.PathError](err)
	if err == nil || isBad || isPath {
		return err
	}
	lines := in.at.Lines
	if in.text != nil {
		lines = in.text.LineNumber() - 1
	}
	if lines > 0 {
		return fmt.Errorf("%s, after line %d: %w", displayName(in.name), lines, err)
	}
	return fmt.Errorf("%s: %w", displayName(in.name), err)
}

// A fileReader reads a regular file to its end.
type fileReader struct {
	input
	where  location
	listed text.Stamp
	file   *text.File // nil while it is closed
	extent connect.Extent
}

func (r *fileReader) Fetch(ctx context.Context) error {
	if r.ended {
		return io.EOF
	}
	if r.file == nil {
		f, err := text.Open(r.where.path, r.options.text)
		if err == nil {
			err = r.resume(ctx, f)
		}
		if errors.Is(err, errOwnOutput) {
			r.at.Finished = true
			return io.EOF
		}
		if err != nil || r.at.Offset > 0 { // resuming may have read ahead
			return r.explain(err)
		}
	}
	return r.explain(r.file.Fill(ctx))
}

var errOwnOutput = errors.New("the job writes the file")

// resume makes f the reader's file, or closes it.
func (r *fileReader) resume(ctx context.Context, f *text.File) error {
	if r.at.traced != r.where.id {
		r.at.trace, r.at.traced = text.Trace{}, r.where.id
	}
	// The first listing may have come before a sink said what it writes.
	err := errOwnOutput
	if !r.claim.ownOutputs()(r.where.path, f.Info.FileInfo) {
		err = f.Resume(ctx, r.at.Mark, r.at.trace)
	}
	if err != nil {
		_ = f.Close() // it was only read
		return err
	}
	r.at.Finished = r.at.Finished && r.at.Resembles(f.Info.Stamp)
	r.file, r.at.Stamp, r.at.Missing, r.extent.Size = f, f.Info.Stamp, false, f.Info.Stamp.Size
	return r.begin(f.Reader)
}

func (r *fileReader) Position() position {
	if r.file != nil {
		stamp := r.at.Stamp
		r.at.Mark, r.at.trace, r.extent.Read = r.file.Mark(), r.file.Trace(), r.file.Passed()
		r.at.Stamp = stamp
	}
	return r.at
}

func (r *fileReader) Extent() connect.Extent {
	return connect.Extent{Read: r.extent.Read, Size: max(r.extent.Read, r.extent.Size)}
}

func (r *fileReader) Close() error {
	r.closeFile()
	return nil
}

func (r *fileReader) closeFile() {
	if r.Position(); r.file != nil {
		_ = r.file.Close() // it was only read
		r.file, r.text, r.parse = nil, nil, nil
	}
}
