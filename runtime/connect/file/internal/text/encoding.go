package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// An Encoding is a character encoding. The zero value is UTF-8.
type Encoding struct {
	name       string
	newDecoder func() transform.Transformer
}

var (
	utf16LE = Encoding{"utf-16le", func() transform.Transformer { return utf16Decoder{order: binary.LittleEndian} }}
	utf16BE = Encoding{"utf-16be", func() transform.Transformer { return utf16Decoder{order: binary.BigEndian} }}
	utf32LE = fromXText("utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM))
	utf32BE = fromXText("utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM))

	// The mark of UTF-32 comes first, because it starts with that of UTF-16.
	byteOrderMarks = []struct {
		mark     string
		encoding Encoding
	}{
		{"\xff\xfe\x00\x00", utf32LE},
		{"\x00\x00\xfe\xff", utf32BE},
		{"\xff\xfe", utf16LE},
		{"\xfe\xff", utf16BE},
		{"\xef\xbb\xbf", Encoding{}},
	}
)

func fromXText(name string, e encoding.Encoding) Encoding {
	return Encoding{name, func() transform.Transformer { return e.NewDecoder() }}
}

// LookupEncoding finds an encoding by its WHATWG or IANA name.
func LookupEncoding(name string) (Encoding, error) {
	key := strings.ToLower(name)
	e, err := htmlindex.Get(key)
	if err == nil {
		key, _ = htmlindex.Name(e)
	} else {
		e, _ = ianaindex.IANA.Encoding(key)
	}
	if key == "utf-8" {
		return Encoding{}, nil
	}
	for _, marked := range byteOrderMarks {
		if key != "" && key == marked.encoding.name {
			return marked.encoding, nil
		}
	}
	if e == nil || e == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %q; some known ones are windows-1252, utf-16le and shift_jis", name)
	}
	return fromXText(key, e), nil
}

// Check returns the offset of the first byte of a record that is not text, with
// an error that says why.
func (r *Reader) Check(record []byte) (int, error) {
	if i := bytes.IndexByte(record, 0); i >= 0 {
		return i, errors.New(`a NUL byte is not text; for UTF-16 with no byte order mark, use file.Encoding("utf-16le") or file.Encoding("utf-16be")`)
	}
	name := r.mark.Encoding
	if name != "" && name != utf16LE.name && name != utf16BE.name {
		// This is all that the decoders of x/text leave of bytes they do not know.
		if i := bytes.Index(record, []byte("\ufffd")); i >= 0 {
			return i, notIn(name)
		}
		return 0, nil
	}
	if utf8.Valid(record) {
		return 0, nil
	}
	i := 0
	for {
		c, size := utf8.DecodeRune(record[i:])
		if c == utf8.RuneError && size == 1 {
			break
		}
		i += size
	}
	if name != "" {
		return i, notIn(name)
	}
	return i, fmt.Errorf(`byte 0x%02X is not UTF-8; name the file's encoding, as in file.Encoding("windows-1252")`, record[i])
}

func notIn(name string) error {
	return fmt.Errorf("the text is not valid %s; name the file's encoding with file.Encoding", name)
}

// utf16Decoder writes a byte that is not UTF-8 for a broken character. The one
// in x/text writes U+FFFD, which the file may also hold on purpose.
type utf16Decoder struct {
	transform.NopResetter
	order binary.ByteOrder
}

func (d utf16Decoder) Transform(dst, src []byte, atEOF bool) (written, used int, err error) {
	for used < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, used, transform.ErrShortDst
		}
		c, size, whole := d.decode(src[used:])
		if !whole && !atEOF {
			return written, used, transform.ErrShortSrc
		}
		if c < 0 {
			dst[written] = 0xff
			written++
		} else {
			written += utf8.EncodeRune(dst[written:], c)
		}
		used += size
	}
	return written, used, nil
}

// decode returns -1 for a broken character.
func (d utf16Decoder) decode(src []byte) (c rune, size int, whole bool) {
	if len(src) < 2 {
		return -1, 1, false
	}
	if c = rune(d.order.Uint16(src)); !utf16.IsSurrogate(c) {
		return c, 2, true
	}
	if len(src) < 4 {
		return -1, 2, false
	}
	if c = utf16.DecodeRune(c, rune(d.order.Uint16(src[2:]))); c == utf8.RuneError {
		return -1, 2, true
	}
	return c, 4, true
}
