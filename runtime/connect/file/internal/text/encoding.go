package text

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// An Encoding is a character encoding. The zero value is UTF-8 for want of a name.
type Encoding struct {
	name    string
	charset encoding.Encoding // nil for UTF-8
}

var (
	namedUTF8 = Encoding{name: "utf-8"}
	utf16LE   = Encoding{"utf-16le", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	utf16BE   = Encoding{"utf-16be", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	utf32LE   = Encoding{"utf-32le", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}
	utf32BE   = Encoding{"utf-32be", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}

	// replacement is all that the decoders of x/text leave of bytes they do not know.
	replacement = []byte("\ufffd")
)

// LookupEncoding finds an encoding by its WHATWG or IANA name.
func LookupEncoding(name string) (Encoding, error) {
	key := strings.ToLower(name)
	e, err := htmlindex.Get(key)
	if err == nil {
		key, _ = htmlindex.Name(e)
	} else {
		e, _ = ianaindex.IANA.Encoding(key)
	}
	for _, known := range []Encoding{namedUTF8, utf16LE, utf16BE, utf32LE, utf32BE} {
		if key == known.name {
			return known, nil
		}
	}
	if e == nil || e == encoding.Replacement {
		return Encoding{}, fmt.Errorf("unknown encoding %q; some known ones are windows-1252, utf-16le and shift_jis", name)
	}
	return Encoding{key, e}, nil
}

func isUTF16(name string) bool { return name == utf16LE.name || name == utf16BE.name }

func (e Encoding) newDecoder() transform.Transformer {
	if !isUTF16(e.name) {
		return e.charset.NewDecoder()
	}
	meant, _ := e.charset.NewEncoder().Bytes(replacement)
	return brokenUnits{e.charset.NewDecoder(), meant}
}

// brokenUnits has a UTF-16 decoder write 0xFF for each broken unit. A file may
// hold U+FFFD on purpose, and stored offsets count one byte for such a unit.
type brokenUnits struct {
	transform.Transformer
	meant []byte // U+FFFD in the file
}

func (d brokenUnits) Transform(dst, src []byte, atEOF bool) (written, used int, err error) {
	written, used, err = d.Transformer.Transform(dst, src, atEOF)
	if !bytes.Contains(dst[:written], replacement) {
		return written, used, err
	}
	text := dst[:0]
	for _, c := range string(dst[:written]) {
		size := 2 * utf16.RuneLen(c)
		if c == utf8.RuneError && !bytes.HasPrefix(src, d.meant) {
			_, size, _ = d.Transformer.Transform(make([]byte, len(replacement)), src, true)
			text = append(text, "\xff\xff"[:(size+1)/2]...)
		} else {
			text = utf8.AppendRune(text, c)
		}
		src = src[size:]
	}
	return len(text), used, err
}
