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
	s.Reset(",", false)
	var err error
	for line := range bytes.SplitSeq([]byte(text), []byte("\n")) {
		if err = s.Add(line, []byte("\n"), "\n"); !errors.Is(err, ErrOpenQuote) {
			break
		}
	}
	return s.Cells(), err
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
