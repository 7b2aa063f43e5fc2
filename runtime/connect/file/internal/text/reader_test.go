package text

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"
)

// A trickle gives its pieces one at a time, with [ErrWait] before each.
type trickle struct {
	pieces []string
	waited bool
}

func (s *trickle) Read(p []byte) (int, error) {
	if len(s.pieces) == 0 {
		return 0, io.EOF
	}
	if s.waited = !s.waited; s.waited {
		return 0, ErrWait
	}
	n := copy(p, s.pieces[0])
	if s.pieces[0] = s.pieces[0][n:]; s.pieces[0] == "" {
		s.pieces = s.pieces[1:]
	}
	return n, nil
}

type decodedSource struct{ decoder *decoder }

func (s decodedSource) read(_ context.Context, p []byte) (int, error) { return s.decoder.Read(p) }
func (s decodedSource) encoding() string                              { return s.decoder.encoding.name }
func (s decodedSource) Close() error                                  { return nil }

func readerOf(raw io.Reader) *Reader {
	return &Reader{config: Config{Limit: 1 << 20}, source: decodedSource{newDecoder(raw, Encoding{})}}
}

// readLines releases the reader whenever it has to wait.
func readLines(t *testing.T, r *Reader) (lines []string, err error) {
	for {
		line, _, err := r.Line()
		if err == nil {
			lines = append(lines, string(line))
			r.Accept()
		} else if errors.Is(err, ErrMore) {
			if err = r.Fill(t.Context()); errors.Is(err, ErrWait) {
				r.Release()
				continue
			}
		}
		if err != nil {
			return lines, err
		}
	}
}

func TestMarksCountABrokenUTF16UnitAsOneByte(t *testing.T) {
	const (
		high, low = "\x3d\xd8", "\x00\xde"
		raw       = "\xff\xfe" + low + low + "\xfd\xff" + high + "\n\x00" + high + low + "\xfd\xff" + low + "a\x00" + high + "b"
		text      = "\ufeff\xff\xff\ufffd\xff\n😀\ufffd\xffa\xff\xff"
	)
	for size := 1; size <= len(raw); size++ {
		var pieces []string
		for piece := range slices.Chunk([]byte(raw), size) {
			pieces = append(pieces, string(piece))
		}
		r := readerOf(&trickle{pieces: pieces})
		lines, err := readLines(t, r)
		if got := "\ufeff" + strings.Join(lines, "\n"); got != text || !errors.Is(err, io.EOF) {
			t.Fatalf("in pieces of %d: got %q and %v", size, got, err)
		}
		if m := r.Mark(); m.Offset != int64(len(text)) || m.Sum != crc32.Checksum([]byte(text), castagnoli) || m.Encoding != "utf-16le" {
			t.Fatalf("in pieces of %d: the mark is %+v", size, m)
		}
	}
}

func TestGzipThatIsCutAnywhereIsTruncated(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	w.Name = "log"
	_, _ = w.Write([]byte("one\ntwo\n"))
	_ = w.Close()
	raw := strings.Repeat(member.String(), 2)
	for size := len(gzipMagic); size <= len(raw); size++ {
		want := ErrTruncated
		if size%member.Len() == 0 {
			want = io.EOF
		}
		if _, err := readLines(t, readerOf(strings.NewReader(raw[:size]))); !errors.Is(err, want) {
			t.Errorf("the first %d bytes: got %v, want %v", size, err, want)
		}
	}
}

func TestOtherFormatsAreNotText(t *testing.T) {
	for raw, name := range map[string]string{"\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zstd", "BZh91AY&SY": "bzip2", "PK\x03\x04": "zip"} {
		if _, err := readLines(t, readerOf(strings.NewReader(raw))); !errors.Is(err, ErrNotText) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReleasedReaderHoldsOnlyItsUnfinishedLine(t *testing.T) {
	r := readerOf(strings.NewReader("one\ntw"))
	if err := r.Fill(t.Context()); err != nil {
		t.Fatal(err)
	}
	_, _, _ = r.Line()
	r.Accept()
	if r.Release(); cap(r.buf) != len("tw") || r.Mark().Offset != 4 {
		t.Errorf("it holds %d bytes at %+v", cap(r.buf), r.Mark())
	}
	if lines, _ := readLines(t, r); !slices.Equal(lines, []string{"tw"}) {
		t.Errorf("got %q", lines)
	}
}

func TestOnlyLongInputsThatAreNotFollowedGetLongChunks(t *testing.T) {
	const line = "a line of a long input"
	for _, test := range []struct {
		lines        int
		follow, long bool
	}{{lines: 20_000}, {lines: 100_000, follow: true}, {lines: 100_000, long: true}} {
		text := strings.Repeat(line+"\n", test.lines)
		r := readerOf(strings.NewReader(text))
		r.config.Follow = test.follow
		lines, _ := readLines(t, r)
		if !slices.Equal(lines, slices.Repeat([]string{line}, test.lines)) || r.Mark().Sum != crc32.Checksum([]byte(text), castagnoli) {
			t.Errorf("%+v: got %d lines up to %+v", test, len(lines), r.Mark())
		}
		if long := cap(r.buf) > len(buffer{}); long != test.long {
			t.Errorf("%+v: the buffer has %d bytes", test, cap(r.buf))
		}
	}
}
