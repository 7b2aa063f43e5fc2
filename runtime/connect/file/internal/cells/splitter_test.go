package cells

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math/rand/v2"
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

func TestPlainRowsSplitAsAnyOther(t *testing.T) {
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var line []byte
		for range random.IntN(12) {
			line = append(line, []string{",", ",", ",", "-", "abc", "¬", " ", `"`, `,"a,b",`, `,"",`}[random.IntN(10)]...)
		}
		var quick, general Splitter
		dialect := Dialect{Delimiter: ",", NoQuotes: random.IntN(4) == 0}
		quick.Reset(dialect)
		if !quick.splitPlain(line) {
			continue
		}
		plain++
		general.Reset(dialect)
		if err := general.split(line, nil, "\n"); err != nil || !slices.Equal(quick.Cells(), general.Cells()) {
			t.Fatalf("%q: got %q, want %q and %v", line, quick.Cells(), general.Cells(), err)
		}
		for cell := range general.Len() {
			if got, want := quick.Start(cell), general.Start(cell); got != want {
				t.Fatalf("%q: cell %d starts at %d, want %d", line, cell, got, want)
			}
		}
	}
	if plain < 5_000 {
		t.Errorf("only %d rows were plain", plain)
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
