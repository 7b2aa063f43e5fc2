package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
)

// recentSize is how much is read again after each read, to notice a rewrite.
const recentSize = 1024

// A Stamp tells whether a file has been written to.
type Stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"` // in Unix nanoseconds
}

// StampOf returns the stamp of a file.
func StampOf(info fs.FileInfo) Stamp { return Stamp{info.Size(), info.ModTime().UnixNano()} }

// A File is the reader of a regular file.
type File struct {
	*Reader
	source *fileSource
	info   fs.FileInfo
}

// Open opens a regular file at a mark, or returns [ErrChanged]. It adds the
// bytes of the file that it passes to progress.
func Open(ctx context.Context, path string, at Mark, config Config, progress *atomic.Int64) (*File, error) {
	handle, err := openShared(path)
	if err != nil {
		return nil, err
	}
	s := &fileSource{file: handle, growing: config.Follow, progress: progress}
	s.decoder = newDecoder(s, config.Encoding)
	f := &File{Reader: &Reader{config: config, source: s}, source: s}
	if err := f.resume(ctx, at); err != nil {
		_ = handle.Close()
		return nil, err
	}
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

func (f *File) resume(ctx context.Context, at Mark) (err error) {
	if f.info, err = f.source.file.Stat(); err != nil {
		return err
	}
	f.mark.Stamp = StampOf(f.info)
	if at.Offset == 0 {
		return nil
	}
	if at.Stamp == f.mark.Stamp && at.Encoding == "" && f.source.decoder.isPlain() {
		f.mark = at
		return f.source.seek(at.Offset)
	}
	return f.replay(ctx, at)
}

// Is reports whether info is of the open file.
func (f *File) Is(info fs.FileInfo) bool { return os.SameFile(f.info, info) }

// StopFollowing makes the end of the file the end of the text.
func (f *File) StopFollowing() {
	f.source.growing = false
	if info, err := f.source.file.Stat(); err == nil {
		f.mark.Stamp = StampOf(info)
	}
}

// Head returns the first n bytes of a file's text, or as many as can be read,
// and whether the file is compressed.
func Head(path string, encoding Encoding, n int) (head []byte, compressed bool) {
	f, err := openShared(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = f.Close() }()
	d := newDecoder(f, encoding)
	head, _ = io.ReadAll(io.LimitReader(d, int64(n)))
	return head, d.compressed
}

type fileSource struct {
	file     *os.File
	decoder  *decoder
	growing  bool
	offset   int64
	recent   []byte // the bytes before offset
	progress *atomic.Int64
}

func (s *fileSource) Close() error { return s.file.Close() }

func (s *fileSource) encoding() string { return s.decoder.encoding.name }

func (s *fileSource) read(ctx context.Context, p []byte) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return s.decoder.Read(p)
}

func (s *fileSource) seek(offset int64) error {
	s.progress.Add(offset - s.offset)
	s.offset, s.recent = offset, make([]byte, min(offset, recentSize))
	s.decoder.dropBuffered()
	_, err := s.file.ReadAt(s.recent, offset-int64(len(s.recent)))
	return err
}

// Read gives the decoder the file's bytes.
func (s *fileSource) Read(p []byte) (int, error) {
	n, err := s.file.ReadAt(p, s.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Checking after the read leaves no moment for a truncation to go unseen.
	if err := s.checkRecent(); err != nil {
		return 0, err
	}
	switch {
	case n > 0:
		s.offset += int64(n)
		s.progress.Add(int64(n))
		s.recent = append(s.recent, p[max(n-recentSize, 0):n]...)
		s.recent = append(s.recent[:0], s.recent[max(len(s.recent)-recentSize, 0):]...)
		return n, nil
	case s.growing && !s.decoder.compressed:
		return 0, ErrWait
	}
	return 0, io.EOF
}

func (s *fileSource) checkRecent() error {
	var now [recentSize]byte
	n, err := s.file.ReadAt(now[:len(s.recent)], s.offset-int64(len(s.recent)))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.Equal(now[:n], s.recent) {
		return ErrChanged
	}
	return nil
}
