package parser

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const saveAsUTF8 = "save the file as UTF-8"

// A CRLF file that is converted once more has "\r\r\n".
var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decode gives the text that [File.Text] describes. After an error the text is
// only good for showing the error.
func decode(data []byte) (string, *Error) {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	var text string
	whole := true
	switch {
	case len(data) > MaxSourceSize:
		return "", &Error{Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxSourceSize>>20)}
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return "", &Error{Message: "the file is in UTF-32", Hint: saveAsUTF8}
	case starts("\xff\xfe"):
		text, whole = decodeUTF16(data, binary.LittleEndian)
	case starts("\xfe\xff"):
		text, whole = decodeUTF16(data, binary.BigEndian)
	case looksLikeUTF16(data):
		return "", &Error{Message: "the file seems to be UTF-16 without a byte order mark", Hint: saveAsUTF8}
	default:
		text = string(data)
	}
	text = lineEnds.Replace(strings.TrimLeft(text, "\ufeff"))
	if !whole {
		return text, &Error{At: Word{Offset: len(text)}, Message: "invalid UTF-16: half of a character is missing", Hint: saveAsUTF8}
	}
	return text, checkText(text)
}

// decodeUTF16 decodes up to the first damaged character.
func decodeUTF16(data []byte, order binary.ByteOrder) (text string, whole bool) {
	var out strings.Builder
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		out.WriteRune(r)
		data = data[size:]
	}
	return out.String(), len(data) == 0
}

// looksLikeUTF16 relies on every source starting with two ASCII characters.
func looksLikeUTF16(b []byte) bool {
	if len(b) < 4 {
		return false
	}
	return (b[0] == 0) == (b[2] == 0) && (b[1] == 0) == (b[3] == 0) && (b[0] == 0) != (b[1] == 0)
}

func checkText(text string) *Error {
	for i, r := range text {
		at := Word{Text: text[i : i+1], Offset: i}
		switch {
		case r == 0:
			return &Error{At: at, Message: "the file holds a NUL byte, so it is not text", Hint: saveAsUTF8}
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return &Error{At: at, Message: fmt.Sprintf("invalid UTF-8: byte 0x%02X", text[i]), Hint: saveAsUTF8}
		}
	}
	return nil
}
