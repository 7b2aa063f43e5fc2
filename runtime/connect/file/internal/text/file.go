package text

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// recentSize is how much is read again after each read, to notice a rewrite.
const recentSize = 1024

// A File is the reader of a regular file.
type File struct {
	*Reader
	// Info is of the moment when it was opened.
	Info   Info
	source *fileSource
	nuls   int64 // how many the text starts with, if it is followed
	begun  bool  // some text other than NULs has been read
}

// Open opens a regular file at its start.
func Open(path string, config Config) (*File, error) {
	handle, err := openShared(path)
	if err != nil {
		return nil, err
	}
	f := &File{Reader: new(Reader)}
	info, err := handle.Stat()
	if err == nil {
		f.Info, err = describe(path, info)
	}
	if err != nil {
		_ = handle.Close()
		return nil, err
	}
	f.rewind(handle, config)
	return f, nil
}

// openShared opens a file so that others can still rename it, which os.Open
// forbids on Windows.
func openShared(path string) (*os.File, error) {
	if runtime.GOOS == "windows" {
		if f, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path)); err == nil {
			return f, nil
		}
	}
	return os.Open(path)
}

func (f *File) rewind(handle *os.File, config Config) {
	f.source = &fileSource{file: handle, growing: config.Follow}
	f.source.decoder = newDecoder(f.source, config.Encoding)
	f.Release()
	f.nuls = 0
	*f.Reader = Reader{config: config, source: f.source, mark: Mark{Stamp: f.Info.Stamp}}
}

// A Trace is the last bytes that were read from a file. It lets a reader that was
// closed go on with the same check as one that stayed open. The zero value fits no file.
type Trace struct {
	end int64
	sum uint32
}

// Trace returns the trace of all that has been read, accepted or not.
func (f *File) Trace() Trace { return f.source.trace }

// IsIntact reports whether the file still has its trace.
func (f *File) IsIntact() bool { return f.source.has(f.source.trace) }

// Resume goes to a mark, or returns [ErrChanged]. Unless the file is untouched or
// still has the trace, it reads all the text before the mark to check it.
func (f *File) Resume(ctx context.Context, at Mark, trace Trace) error {
	if at.Offset == 0 {
		return nil
	}
	if at.Encoding == "" && f.source.decoder.isPlain() {
		if at.Holds(f.Info.Stamp) || trace.end >= at.Offset && f.source.has(trace) {
			f.mark, f.begun = at, true
			f.mark.Stamp = f.Info.Stamp
			return f.source.seek(at.Offset)
		}
	}
	switch read, err := f.ReadTo(ctx, at.Offset); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, ErrWait):
		return err
	case read != at.Prefix():
		return ErrChanged
	}
	f.mark.Lines, f.mark.Seam = at.Lines, at.Seam
	return nil
}

// Fill is [Reader.Fill], but passes the NULs at the start of a followed file. A writer
// that does not append leaves them when its file is truncated.
func (f *File) Fill(ctx context.Context) error {
	if f.begun || !f.config.Follow {
		return f.Reader.Fill(ctx)
	}
	err := f.skipHole(maxOffset)
	for err == nil && !f.begun {
		if err = f.Reader.Fill(ctx); err == nil {
			rest := bytes.TrimLeft(f.buf[f.start:], "\x00")
			f.dropTo(len(f.buf) - len(rest))
			f.begun = len(rest) > 0 || f.eof
		}
	}
	// A file of nothing but NULs may have been allocated ahead, and be filled from its start.
	if f.nuls = f.Reader.Mark().Offset; errors.Is(err, ErrWait) && f.nuls > 0 {
		f.rewind(f.source.file, f.config)
	}
	return err
}

// Mark is [Reader.Mark], but stays before the NULs until a record follows, since
// they say nothing of which file it is.
func (f *File) Mark() Mark {
	mark := f.Reader.Mark()
	if mark.Offset == f.nuls {
		mark.Offset, mark.Sum = 0, 0
	}
	return mark
}

// skipHole passes the unwritten start of a sparse file without reading it, but not
// beyond limit. It may be gigabytes long.
func (f *File) skipHole(limit int64) error {
	stamp, err := f.Stamp()
	if err != nil {
		return err
	}
	hole := min(leadingHole(f.source.file, stamp.Size), limit)
	if hole == 0 || !f.source.decoder.isPlain() {
		return nil
	}
	f.mark.Offset, f.mark.Sum = hole, sumOfZeros(hole)
	return f.source.seek(hole)
}

// Stamp returns the stamp that the file has now.
func (f *File) Stamp() (Stamp, error) {
	info, err := f.source.file.Stat()
	if err != nil {
		return Stamp{}, err
	}
	return stampOf(info), nil
}

// Passed returns how many of the file's bytes have been dealt with. Of a file that
// has to be decoded, it counts those that are buffered too.
func (f *File) Passed() int64 {
	if d := f.source.decoder; d.compressed || d.transcoder != nil {
		return f.source.offset
	}
	return f.Reader.Mark().Offset
}

// IsCompressed reports whether the file has turned out to be.
func (f *File) IsCompressed() bool { return f.source.decoder.compressed }

// StopFollowing makes the end of the file the end of the text.
func (f *File) StopFollowing() { f.source.growing = false }

type fileSource struct {
	file    *os.File
	decoder *decoder
	growing bool
	offset  int64
	trace   Trace
	window  [2 * recentSize]byte
}

func (s *fileSource) Close() error { return s.file.Close() }

func (s *fileSource) encoding() string { return s.decoder.encoding.name }

func (s *fileSource) read(ctx context.Context, p []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return s.decoder.Read(p)
}

func (s *fileSource) seek(offset int64) (err error) {
	s.offset = offset
	s.decoder.dropBuffered()
	s.trace, err = s.traceAt(offset)
	return err
}

// Read gives the decoder the file's bytes.
func (s *fileSource) Read(p []byte) (int, error) {
	n, err := s.file.ReadAt(p, s.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Checking after the read leaves no moment for a truncation to go unseen.
	recent := s.window[:min(s.offset, recentSize)]
	if err := s.readBefore(s.offset, recent); err != nil {
		return 0, err
	} else if crc32.Checksum(recent, castagnoli) != s.trace.sum {
		return 0, ErrChanged
	}
	switch {
	case n > 0:
		s.offset += int64(n)
		recent = append(recent, p[max(n-recentSize, 0):n]...)
		s.trace = Trace{s.offset, crc32.Checksum(recent[max(len(recent)-recentSize, 0):], castagnoli)}
		return n, nil
	case s.growing && !s.decoder.compressed:
		return 0, ErrWait
	}
	return 0, io.EOF
}

func (s *fileSource) has(trace Trace) bool {
	now, err := s.traceAt(trace.end)
	return err == nil && now == trace
}

func (s *fileSource) traceAt(end int64) (Trace, error) {
	recent := make([]byte, min(end, recentSize))
	err := s.readBefore(end, recent)
	return Trace{end, crc32.Checksum(recent, castagnoli)}, err
}

func (s *fileSource) readBefore(end int64, p []byte) error {
	_, err := s.file.ReadAt(p, end-int64(len(p)))
	if errors.Is(err, io.EOF) {
		return ErrChanged
	}
	return err
}
