package text

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// trace returns each line, and what the reader then says, and how many were peeked at.
func trace(t *testing.T, r *Reader, peek bool) (steps []string, peeked int) {
	var lines []string // formatted at the end, so that one that is overwritten shows
	for {
		line := ""
		if peek {
			line = r.PeekLine()
		}
		var err error
		if line != "" {
			r.TakeLine()
			peeked++
		} else {
			var text []byte
			if text, _, err = r.Line(); err == nil {
				line = string(text)
				_, err = r.CheckPending()
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return append(steps, lines...), peeked
		case errors.Is(err, ErrMore):
			if errors.Is(r.Fill(t.Context()), ErrWait) {
				r.Release()
			}
		case errors.Is(err, ErrTooLong):
			r.SkipLine()
			steps = append(steps, "too long")
		default:
			pending := string(r.Pending())
			r.Accept()
			lines, steps = append(lines, line), append(steps, fmt.Sprintf("%q %v %+v", pending, err, r.Mark()))
		}
	}
}

func TestPeekedLinesAreAsAnyOther(t *testing.T) {
	random, peeked := rand.New(rand.NewPCG(1, 2)), 0
	usual := []string{"\n", "\n", "\r\n", "\r", "a", "café", "\ufeff", "，", strings.Repeat("long", 50)}
	for range 300 {
		text := "first\n"
		for range 200 {
			if text += usual[random.IntN(len(usual))]; random.IntN(200) == 0 {
				text += []string{"\x00", "\xff"}[random.IntN(2)]
			}
		}
		var pieces []string
		for piece := range slices.Chunk([]byte(text), 1+random.IntN(1500)) {
			pieces = append(pieces, string(piece))
		}
		quick, general := readerOf(&trickle{pieces: slices.Clone(pieces)}), readerOf(&trickle{pieces: pieces})
		quick.config.Limit, general.config.Limit = 700, 700
		got, n := trace(t, quick, true)
		if want, _ := trace(t, general, false); !slices.Equal(got, want) {
			t.Fatalf("%q:\n got %q\nwant %q", pieces, got, want)
		}
		peeked += n
	}
	if peeked < 5_000 {
		t.Errorf("only %d lines were peeked at", peeked)
	}
}

func TestPeekedLineHoldsLittleMemory(t *testing.T) {
	r := readerOf(strings.NewReader(strings.Repeat("a short line\n", 1000)))
	if err := r.Fill(t.Context()); err != nil {
		t.Fatal(err)
	}
	line := r.PeekLine()
	if line != "a short line" || unsafe.StringData(line) != unsafe.StringData(r.window.text) || len(r.window.text) > 512 {
		t.Errorf("%q is in a window of %d bytes", line, len(r.window.text))
	}
}
