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
	pieces := []string{",", ",", ",", "-", "abc", "longer than a word", "¬", " ", "'", `"`, `,"a,b",`, `,"",`, `,"'",`}
	var quick, general Splitter
	for range 50_000 {
		var line string
		for range random.IntN(12) {
			line += pieces[random.IntN(len(pieces))]
		}
		dialect := Dialect{Delimiter: []string{",", ",", "\t", " ", "'"}[random.IntN(5)], NoQuotes: random.IntN(4) == 0}
		line = strings.ReplaceAll(line, ",", dialect.Delimiter)
		general.Reset(dialect)
		err := general.Add([]byte(line), nil, "\n")
		if quick.Reset(dialect); !quick.SplitPlain(line) {
			quick.Reset(dialect)
			_ = quick.Add([]byte(line), nil, "\n") // which makes room for its cells
			continue
		}
		plain++
		if err != nil || !slices.Equal(quick.Cells(), general.Cells()) {
			t.Fatalf("%q: got %q, want %q and %v", line, quick.Cells(), general.Cells(), err)
		}
		if quick.HasApostrophe() != general.HasApostrophe() {
			t.Fatalf("%q in %+v: HasApostrophe is %t", line, dialect, quick.HasApostrophe())
		}
		for cell := range general.Len() {
			if got, want := quick.Start(cell), general.Start(cell); got != want {
				t.Fatalf("%q: cell %d starts at %d, want %d", line, cell, got, want)
			}
		}
	}
	if plain < 20_000 {
		t.Errorf("only %d rows were plain", plain)
	}
}

func TestIndexTellsAByteFromAnyOther(t *testing.T) {
	for other := range 256 {
		for at := range 20 {
			filler := strings.Repeat(string([]byte{byte(other)}), 20)
			text := filler[:at] + "," + filler[at:]
			if got, want := index(text, 0, ones*','), strings.IndexByte(text, ','); got != want {
				t.Fatalf("%q: got %d, want %d", text, got, want)
			}
			if got := index(text[:at], 0, ones*','); got != at && other != ',' {
				t.Fatalf("%q: got %d, want its length", text[:at], got)
			}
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
