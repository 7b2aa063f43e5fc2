package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A compression is known by its extension. The empty one is none.
type compression string

const (
	gzipCompression compression = ".gz"
	zstdCompression compression = ".zst"
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (c compression) newCompressor() (compressor, error) {
	switch c {
	case gzipCompression:
		return gzip.NewWriter(nil), nil
	case zstdCompression:
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	}
	return nil, fmt.Errorf("the compression %q is unknown", c)
}

// A partForm says how staged rows become a finished file, so that a later program can do that.
type partForm struct {
	Compression compression `json:"compression,omitempty"`
	// Converter is the extension of the format, if that is a [Converter], and Header its header.
	Converter string `json:"converter,omitempty"`
	Header    []byte `json:"header,omitempty"`
}

func (f partForm) isPlain() bool { return f.Compression == "" && f.Converter == "" }

// A partEncoder finishes files of its own form, and those of an earlier program's if it can.
type partEncoder struct {
	form        partForm
	extension   string // with that of the compression
	header      []byte
	converter   Converter // or nil
	compressors map[compression]compressor
}

var validExtension = regexp.MustCompile(`^\.[\w.-]{0,30}\w$`)

func newPartEncoder[T any](format Format[T], c compression) (*partEncoder, error) {
	if format == nil {
		return nil, errors.New("the format is nil")
	}
	if text, ok := format.(textFormat[T]); ok && text.err != nil {
		return nil, text.err
	}
	extension := format.Extension()
	if !validExtension.MatchString(extension) {
		return nil, fmt.Errorf(`the format's extension is %q, and must be like ".csv"`, extension)
	}
	e := &partEncoder{
		form: partForm{Compression: c}, extension: extension + string(c),
		header: bytes.Clone(format.Header()), compressors: map[compression]compressor{},
	}
	if converter, ok := format.(Converter); ok {
		if c != "" {
			return nil, fmt.Errorf("compressing %s files is up to their format; leave out file.Gzip() and file.Zstd()", extension)
		}
		e.converter, e.form = converter, partForm{Converter: extension, Header: e.header}
	}
	return e, nil
}

// try finishes a file that has no rows.
func (e *partEncoder) try(form partForm) error {
	return e.encode(io.Discard, form, bytes.NewReader(form.Header))
}

func (e *partEncoder) encode(dst io.Writer, form partForm, staged io.Reader) (err error) {
	switch {
	case form.isPlain():
		_, err = io.Copy(dst, staged)
		return err
	case form.Converter == "":
		return e.compress(dst, form.Compression, staged)
	case form.Converter != e.form.Converter:
		return fmt.Errorf("they are for %s files, and the sink now writes %s", form.Converter, e.extension)
	}
	if _, err := io.CopyN(io.Discard, staged, int64(len(form.Header))); err != nil {
		return err
	}
	return e.converter.Convert(dst, form.Header, staged)
}

func (e *partEncoder) compress(dst io.Writer, c compression, staged io.Reader) (err error) {
	w := e.compressors[c] // kept, since its tables cost more than a small file does
	if w == nil {
		if w, err = c.newCompressor(); err != nil {
			return err
		}
		e.compressors[c] = w
	}
	w.Reset(dst)
	if _, err := io.Copy(w, staged); err != nil {
		return err
	}
	return w.Close()
}
