package inspect

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// value prints the decoder's next value on one line.
func (p *printer) value(t *checkpoint.Type) {
	if p.err != nil {
		return
	}
	switch t.Kind {
	case checkpoint.Struct:
		p.write("{")
		for i, f := range t.Fields {
			p.separate(i)
			p.quote(f.Name)
			p.write(": ")
			p.value(f.Type)
		}
		p.write("}")
	case checkpoint.List, checkpoint.Map, checkpoint.Optional:
		p.container(t)
	case checkpoint.Bytes, checkpoint.Custom:
		if data, ok := t.ReadBytes(&p.d); ok {
			p.quote(base64.StdEncoding.EncodeToString(data))
		} else {
			p.write("null")
		}
	default:
		if text, quoted := readScalar(t, &p.d); quoted {
			p.quote(text)
		} else {
			p.write(text)
		}
	}
}

func (p *printer) container(t *checkpoint.Type) {
	n, ok := t.ReadLen(&p.d)
	switch {
	case !ok:
		p.write("null")
	case t.Kind == checkpoint.Optional:
		p.value(t.Elem)
	case t.Kind == checkpoint.List:
		p.write("[")
		for i := range n {
			p.separate(i)
			t.SkipToElem(&p.d)
			p.value(t.Elem)
		}
		p.write("]")
	case t.Key.Kind == checkpoint.Struct || t.Key.Kind == checkpoint.List:
		// Such a key cannot be that of a JSON object.
		entry := structOf(checkpoint.TypedField{Name: "key", Type: t.Key}, checkpoint.TypedField{Name: "value", Type: t.Elem})
		p.write("[")
		for i := range n {
			if p.separate(i); entry.Size == 0 {
				p.d.Padding()
			}
			p.value(entry)
		}
		p.write("]")
	default:
		p.write("{")
		for i := range n {
			p.separate(i)
			key, _ := readScalar(t.Key, &p.d)
			p.quote(key)
			p.write(": ")
			p.value(t.Elem)
		}
		p.write("}")
	}
}

func (p *printer) separate(i int) {
	if i > 0 {
		p.write(", ")
	}
}

// quote loses nothing: a byte that is not UTF-8 becomes a lone surrogate, which
// no valid text holds. It also keeps control characters from a terminal.
func (p *printer) quote(s string) {
	p.write(`"`)
	start := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		var escape string
		switch {
		case r == utf8.RuneError && size == 1:
			escape = fmt.Sprintf(`\udc%02x`, s[i])
		case r == '"' || r == '\\':
			escape = `\` + string(r)
		case r == '\n':
			escape = `\n`
		case r == '\t':
			escape = `\t`
		case unicode.IsControl(r):
			escape = fmt.Sprintf(`\u%04x`, r)
		}
		if escape != "" {
			p.write(s[start:i])
			p.write(escape)
			start = i + size
		}
		i += size
	}
	p.write(s[start:])
	p.write(`"`)
}

// readScalar returns a value's text, and whether JSON needs it as a string.
func readScalar(t *checkpoint.Type, d *wire.Decoder) (text string, quoted bool) {
	switch t.Kind {
	case checkpoint.Bool:
		return strconv.FormatBool(d.Bool(d.Uint8())), false
	case checkpoint.Uint:
		return strconv.FormatUint(readUint(t, d), 10), false
	case checkpoint.Int, checkpoint.Enum:
		n := readInt(t, d)
		if 0 <= n && n < int64(len(t.Members)) {
			return t.Members[n], true
		}
		return strconv.FormatInt(n, 10), false
	case checkpoint.Float:
		return formatFloat(readFloat(t, d), 8*t.Size)
	case checkpoint.Duration:
		return time.Duration(readInt(t, d)).String(), true
	case checkpoint.Time:
		return formatTime(d.Time()), true
	}
	data, _ := t.ReadBytes(d)
	if t.Kind != checkpoint.String {
		return base64.StdEncoding.EncodeToString(data), true
	}
	return string(data), true
}

func formatFloat(f float64, bits int) (text string, quoted bool) {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN", true
	case math.IsInf(f, 1):
		return "Infinity", true
	case math.IsInf(f, -1):
		return "-Infinity", true
	case 1e-6 <= size && size < 1e21:
		return strconv.FormatFloat(f, 'f', -1, bits), false
	}
	return strconv.FormatFloat(f, 'g', -1, bits), false
}

func formatTime(t time.Time) string {
	if _, offset := t.Zone(); offset%60 != 0 {
		return t.Format(time.RFC3339Nano + ":00")
	}
	return t.Format(time.RFC3339Nano)
}

func readUint(t *checkpoint.Type, d *wire.Decoder) uint64 {
	switch t.Size {
	case 1:
		return uint64(d.Uint8())
	case 2:
		return uint64(d.Uint16())
	case 4:
		return uint64(d.Uint32())
	}
	return d.Uint64()
}

func readInt(t *checkpoint.Type, d *wire.Decoder) int64 {
	unused := 64 - 8*t.Size
	return int64(readUint(t, d)<<unused) >> unused
}

func readFloat(t *checkpoint.Type, d *wire.Decoder) float64 {
	if t.Size == 4 {
		return float64(math.Float32frombits(d.Uint32()))
	}
	return math.Float64frombits(d.Uint64())
}
