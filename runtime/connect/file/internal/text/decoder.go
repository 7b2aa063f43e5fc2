package text

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/transform"
)

const gzipMagic = "\x1f\x8b"

// otherFormats are refused by name, which helps more than a complaint about their bytes.
var otherFormats = []struct{ magic, name string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet"},
	{"\xd0\xcf\x11\xe0", "an Office document"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd"},
	{"\xfd7zXZ", "compressed with xz"},
	{"BZh91AY&SY", "compressed with bzip2"},
}

// A decoder turns bytes into UTF-8 text. Unlike the readers of x/text, it can go
// on after [ErrWait].
type decoder struct {
	raw        io.Reader
	in         *bufio.Reader
	encoding   Encoding
	compressed bool
	sniffed    bool
	transform  transform.Transformer // nil for UTF-8
	eof        bool
}

func newDecoder(raw io.Reader, encoding Encoding) *decoder {
	return &decoder{raw: raw, in: bufio.NewReader(raw), encoding: encoding}
}

// isPlain reports whether the text is the bytes themselves.
func (d *decoder) isPlain() bool { return d.sniff() == nil && !d.compressed && d.transform == nil }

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
		d.in = bufio.NewReader(&gunzip{in: bufio.NewReaderSize(d.in, chunkSize)})
	}
	for _, format := range otherFormats {
		if found, err := d.startsWith(format.magic); err != nil {
			return err
		} else if found {
			return fmt.Errorf("the file is %s; only text and gzip can be read", format.name)
		}
	}
	for _, marked := range byteOrderMarks {
		if found, err := d.startsWith(marked.mark); err != nil {
			return err
		} else if found {
			d.encoding = marked.encoding
			break
		}
	}
	if d.encoding.newDecoder != nil {
		d.transform = d.encoding.newDecoder()
	}
	d.sniffed = true
	return nil
}

func (d *decoder) Read(p []byte) (int, error) {
	if err := d.sniff(); err != nil {
		return 0, err
	}
	if d.transform == nil {
		return d.in.Read(p)
	}
	for {
		src, _ := d.in.Peek(d.in.Buffered())
		written, used, err := d.transform.Transform(p, src, d.eof)
		_, _ = d.in.Discard(used) // they are buffered
		switch {
		case written > 0:
			return written, nil
		case err != nil && !errors.Is(err, transform.ErrShortSrc):
			return 0, err
		case d.eof:
			return 0, io.EOF
		}
		if _, err := d.in.Peek(d.in.Buffered() + 1); errors.Is(err, io.EOF) {
			d.eof = true
		} else if err != nil {
			return 0, err
		}
	}
}

// gunzip reads gzip members one at a time, so that the end of one is not held
// back until a pipe brings the next.
type gunzip struct {
	in       *bufio.Reader
	member   gzip.Reader
	inMember bool
	err      error
}

func (g *gunzip) Read(p []byte) (n int, err error) {
	for n == 0 && g.err == nil && len(p) > 0 {
		if !g.inMember {
			g.err = g.nextMember()
		} else if n, g.err = g.member.Read(p); errors.Is(g.err, io.EOF) {
			g.inMember, g.err = false, nil
		}
	}
	switch {
	case g.err == nil, errors.Is(g.err, io.EOF), errors.Is(g.err, ErrChanged):
		return n, g.err
	case errors.Is(g.err, io.ErrUnexpectedEOF):
		return n, errors.New("the gzip data is truncated")
	}
	return n, fmt.Errorf("reading gzip data: %w", g.err)
}

func (g *gunzip) nextMember() error {
	// Tools that write whole blocks pad the file with zeros.
	for {
		next, err := g.in.Peek(1)
		if err != nil {
			return err
		}
		if next[0] != 0 {
			break
		}
		_, _ = g.in.Discard(1)
	}
	if err := g.member.Reset(g.in); err != nil {
		return err
	}
	g.member.Multistream(false)
	g.inMember = true
	return nil
}
