package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/transform"
)

var (
	// ErrTruncated means that compressed data ends early.
	ErrTruncated = errors.New("the gzip data is truncated")
	// ErrNotText means that the file is in a format that is refused by name.
	ErrNotText = errors.New("only text and gzip can be read")
)

const gzipMagic = "\x1f\x8b"

// signatures are the first bytes that decide an encoding, or that name a format
// to refuse. The mark of UTF-32 comes first, because it starts with that of UTF-16.
var signatures = []struct {
	magic    string
	encoding Encoding
	refused  string
}{
	{magic: "\xff\xfe\x00\x00", encoding: utf32LE},
	{magic: "\x00\x00\xfe\xff", encoding: utf32BE},
	{magic: "\xff\xfe", encoding: utf16LE},
	{magic: "\xfe\xff", encoding: utf16BE},
	{magic: "\xef\xbb\xbf", encoding: namedUTF8},
	{magic: "PK\x03\x04", refused: "a zip archive or a spreadsheet"},
	{magic: "\xd0\xcf\x11\xe0", refused: "an Office document"},
	{magic: "\x28\xb5\x2f\xfd", refused: "compressed with zstd"},
	{magic: "\xfd7zXZ", refused: "compressed with xz"},
	{magic: "BZh91AY&SY", refused: "compressed with bzip2"},
}

// A decoder turns bytes into UTF-8 text.
type decoder struct {
	raw        io.Reader
	in         *bufio.Reader
	encoding   Encoding
	compressed bool
	sniffed    bool

	// A transform.Reader could not go on after [ErrWait].
	transcoder *transform.Writer // nil for UTF-8
	transcoded bytes.Buffer
}

func newDecoder(raw io.Reader, encoding Encoding) *decoder {
	return &decoder{raw: raw, in: bufio.NewReader(raw), encoding: encoding}
}

// isPlain reports whether the text is the bytes themselves.
func (d *decoder) isPlain() bool { return d.sniff() == nil && !d.compressed && d.transcoder == nil }

func (d *decoder) dropBuffered() { d.in.Reset(d.raw) }

// startsWith waits for another byte only while the answer depends on it, so a
// short first line on a pipe is not held up.
func (d *decoder) startsWith(magic string) (bool, error) {
	for n := 1; n <= len(magic); n++ {
		head, err := d.in.Peek(n)
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil || !strings.HasPrefix(magic, string(head)) {
			return false, err
		}
	}
	return true, nil
}

func (d *decoder) sniff() error {
	if d.sniffed {
		return nil
	}
	if found, err := d.startsWith(gzipMagic); err != nil {
		return err
	} else if found {
		d.compressed = true
		d.in = bufio.NewReader(&gzipMembers{in: bufio.NewReaderSize(d.in, chunkSize/4)})
	}
	for _, s := range signatures {
		if found, err := d.startsWith(s.magic); err != nil {
			return err
		} else if found && s.refused != "" {
			return fmt.Errorf("the file is %s; %w", s.refused, ErrNotText)
		} else if found {
			d.encoding = s.encoding
			break
		}
	}
	if d.encoding.charset != nil {
		d.transcoder = transform.NewWriter(&d.transcoded, d.encoding.newDecoder())
	}
	d.sniffed = true
	return nil
}

func (d *decoder) Read(p []byte) (int, error) {
	if err := d.sniff(); err != nil {
		return 0, err
	}
	if d.transcoder == nil {
		return d.in.Read(p)
	}
	for d.transcoded.Len() == 0 {
		// Decoders replace what they do not know, and a Buffer takes all, so neither fails.
		n, err := d.in.Read(p)
		_, _ = d.transcoder.Write(p[:n])
		if errors.Is(err, io.EOF) {
			_ = d.transcoder.Close()
			d.transcoder = transform.NewWriter(&d.transcoded, d.encoding.newDecoder()) // a second Close would repeat the end
		}
		if err != nil && d.transcoded.Len() == 0 {
			d.transcoded = bytes.Buffer{}
			return 0, err
		}
	}
	return d.transcoded.Read(p)
}

// gzipMembers reads one member at a time. A gzip.Reader alone holds back the end
// of one until a pipe brings the next, and refuses the zeros that pad a last block.
type gzipMembers struct {
	in     *bufio.Reader
	member *gzip.Reader
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	if g.member == nil {
		g.member = new(gzip.Reader)
		_ = g.member.Reset(g.in) // Read returns the error too
	}
	for {
		g.member.Multistream(false)
		switch n, err = g.member.Read(p); {
		case n > 0 || err == nil: // an error comes again
			return n, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return 0, ErrTruncated
		case !errors.Is(err, io.EOF):
			return 0, fmt.Errorf("reading gzip data: %w", err)
		}
		for next := byte(0); next == 0; {
			if next, err = g.in.ReadByte(); err != nil {
				return 0, err
			}
		}
		_ = g.in.UnreadByte()
		_ = g.member.Reset(g.in)
	}
}
