package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A custom is a type whose text R reads.
type custom[R interface{ read(string) (string, error) }] struct{ value string }

func (c custom[R]) String() string { return c.value }

func (c custom[R]) MarshalText() ([]byte, error) { return []byte(c.value), nil }

func (c *custom[R]) UnmarshalText(text []byte) (err error) {
	c.value, err = (*new(R)).read(string(text))
	return err
}

type (
	pointed struct{} // as decimal libraries read
	german  struct{}
	scanned struct{}
	euros   struct{}
	label   struct{}
	version struct{}
	usDate  struct{}
	isoDate struct{}
)

func (pointed) read(text string) (string, error) {
	_, err := strconv.ParseFloat(text, 64)
	return text, err
}

func (german) read(text string) (string, error) {
	return pointed{}.read(strings.NewReplacer(".", "", ",", ".").Replace(text))
}

func (scanned) read(text string) (string, error) {
	var f float64
	_, err := fmt.Sscanf(text, "%f", &f)
	return fmt.Sprint(f), err
}

func (euros) read(text string) (string, error) {
	amount, ok := strings.CutSuffix(text, " EUR")
	if !ok {
		return "", errors.New("no currency")
	}
	return pointed{}.read(amount)
}

func (label) read(text string) (string, error) { return text, nil }

func (version) read(text string) (string, error) {
	parts := strings.Split(text, ".")
	return parts[0] + "/" + parts[1], nil // it panics without a point
}

func (usDate) read(text string) (string, error) {
	t, err := time.Parse("01/02/2006", text)
	return t.Format(time.DateOnly), err
}

func (isoDate) read(text string) (string, error) {
	_, err := time.Parse(time.DateOnly, text)
	return text, err
}

// jsonMoney has JSON marshalling alone, and takes a number with quotes or without.
type jsonMoney struct{ amount json.Number }

func (m jsonMoney) String() string                   { return string(m.amount) }
func (m jsonMoney) MarshalJSON() ([]byte, error)     { return json.Marshal(m.amount) }
func (m *jsonMoney) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &m.amount) }

// A stamp reads RFC 3339, and a form of its own in UTC.
type stamp struct{ time.Time }

func (s stamp) String() string { return s.Format(time.RFC3339) }

func (s *stamp) UnmarshalText(text []byte) (err error) {
	if s.Time, err = time.Parse("01/02/2006 15:04", string(text)); err != nil {
		return s.Time.UnmarshalText(text)
	}
	return nil
}

// A clock reads only forms of its own.
type clock time.Time

func (c clock) String() string               { return time.Time(c).Format(time.RFC3339) }
func (c clock) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

func (c *clock) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateTime[:min(len(text), len(time.DateTime))], string(text))
	*c = clock(t)
	return err
}

func TestCustomNumbersFollowTheDecimalMark(t *testing.T) {
	comma, point := Options{DecimalComma: true}, Options{DecimalPoint: true}
	withComma := map[string]string{
		"1.234": "1234", "1,5": "1.5", " -1.234,25 ": "-1234.25", "1 234,5": "1234.5", ",5": "0.5", "12": "12",
		"1.5": "!with a decimal comma, which file.DecimalComma()",
	}
	cells[custom[pointed]](t, comma, withComma)
	cells[custom[scanned]](t, comma, withComma)
	cells[custom[german]](t, comma, withComma)
	cells[jsonMoney](t, comma, withComma)
	cells[*big.Float](t, comma, withComma)
	withPoint := map[string]string{"1.234": "1.234", "1,234": "1234", "1,234.5": "1234.5", "1,5": "!file.DecimalPoint()"}
	cells[custom[pointed]](t, point, withPoint)
	cells[custom[scanned]](t, point, withPoint)
	cells[custom[german]](t, point, withPoint)

	cells[custom[pointed]](t, comma, map[string]string{"1,50": "1.50", "1,5E3": "1.5E3", "x": "!is not a"})
	cells[custom[euros]](t, comma, map[string]string{"1.234 EUR": "1234", "-1,5 EUR": "-1.5", "1,5": "!no currency"})
	cells[*big.Int](t, comma, map[string]string{"1.234.567": "1234567", "1,5": "!big.Int"})
	cells[custom[pointed]](t, Options{}, map[string]string{"1.234": "1.234", "1,5": "!say so with file.DecimalComma()"})

	inJSON := map[string]string{`"1.234"`: "1234", `"1,5"`: "1.5", "1.234": "1.234"}
	jsonValues[custom[pointed]](t, comma, inJSON)
	jsonValues[jsonMoney](t, comma, inJSON)
	jsonValues[map[custom[pointed]]int8](t, comma, map[string]string{`{"1.234":1}`: "map[1234:1]"})
}

func TestOtherCustomTypesKeepTheirText(t *testing.T) {
	o := Options{DecimalComma: true, DayFirst: true, Location: time.FixedZone("", 3600)}
	cells[netip.Addr](t, o, map[string]string{"192.168.100.200": "192.168.100.200"})
	cells[custom[label]](t, o, map[string]string{"1.234": "1.234", "1,5": "1,5", "01/02/2024": "01/02/2024"})
	cells[custom[version]](t, o, map[string]string{"1.234": "1/234", "1.5": "1/5"})
	cells[json.RawMessage](t, o, map[string]string{"1.5": "[49 46 53]"})
}

func TestCustomTimesFollowTheOptions(t *testing.T) {
	east := time.FixedZone("", 3600)
	cells[stamp](t, Options{}, map[string]string{"01/02/2024 10:00": "2024-01-02T10:00:00Z"})
	cells[stamp](t, Options{DayFirst: true}, map[string]string{"01/02/2024 10:00": "2024-02-01T10:00:00Z", "13.02.2024": "2024-02-13T00:00:00Z"})
	cells[stamp](t, Options{Location: east}, map[string]string{"02/13/2024 10:00": "2024-02-13T10:00:00+01:00", "x": "!is not a"})
	cells[stamp](t, Options{TimeLayout: "unix"}, map[string]string{"60": "1970-01-01T00:01:00Z"})
	jsonValues[stamp](t, Options{DayFirst: true}, map[string]string{`"01/02/2024 10:00"`: "2024-02-01T10:00:00Z"})

	cells[clock](t, Options{Location: east}, map[string]string{"2024-02-13 10:00:00": "!against file.TimeZone", "2024-02-13": "2024-02-13T00:00:00Z"})
	cells[clock](t, Options{DayFirst: true}, map[string]string{"2024-02-13 10:00:00": "2024-02-13T10:00:00Z"})
	cells[custom[usDate]](t, Options{DayFirst: true}, map[string]string{"01/02/2024": "!against file.DayFirst()"})
	cells[custom[usDate]](t, Options{MonthFirst: true}, map[string]string{"01/02/2024": "2024-01-02"})
	cells[custom[isoDate]](t, Options{DayFirst: true}, map[string]string{"01/02/2024": "2024-02-01", "01/02/2024 10:00": "!is not a"})
}
