package cells

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"testing"
)

// split returns the first row of a text.
func split(text string) ([]string, error) {
	var s Splitter
	s.Reset(Dialect{Delimiter: ","})
	var err error
	for line := range bytes.SplitSeq([]byte(text), []byte("\n")) {
		if err = s.Add(line, []byte("\n"), "\n"); !errors.Is(err, ErrOpenQuote) {
			break
		}
	}
	return s.Cells(), err
}

func TestDialects(t *testing.T) {
	for _, test := range []struct {
		dialect Dialect
		line    string
		want    []string
	}{
		{Dialect{Delimiter: "§"}, `¢§ "a§""b" §`, []string{"¢", `a§"b`, ""}},
		{Dialect{Delimiter: " "}, `a  "b c"`, []string{"a", "", "b c"}},
		{Dialect{Delimiter: ",", Padded: true}, `a,  b , `, []string{"a", "b ", ""}},
		{Dialect{Delimiter: ",", NoQuotes: true}, `"a, "b""`, []string{`"a`, ` "b""`}},
	} {
		var s Splitter
		s.Reset(test.dialect)
		if err := s.Add([]byte(test.line), nil, "\n"); err != nil || !slices.Equal(s.Cells(), test.want) {
			t.Errorf("%+v: got %q and %v, want %q", test.dialect, s.Cells(), err, test.want)
		}
	}
}

func TestAgreesWithEncodingCSVOnEveryShortRow(t *testing.T) {
	var check func(text string)
	check = func(text string) {
		want, wantErr := csv.NewReader(strings.NewReader(text)).Read()
		got, err := split(text)
		if wantErr == nil && (err != nil || !slices.Equal(got, want)) || errors.Is(wantErr, csv.ErrQuote) && err == nil {
			t.Fatalf("%q: got %q and %v, want %q and %v", text, got, err, want, wantErr)
		}
		if len(text) < 7 {
			for _, c := range "a,\"\n" {
				check(text + string(c))
			}
		}
	}
	for _, first := range "a,\"" {
		check(string(first))
	}
}
