package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topotest"
)

// A burst is words that arrive together, between two ticks.
type burst struct {
	at    time.Duration
	words []string
}

// scripted is the app with bursts for its input.
type scripted struct {
	*app
	bursts []burst
}

func (s *scripted) NewWords(t *WordsTask) (topo.Spout, error) {
	start, rest := time.Now(), s.bursts
	return topo.SpoutFunc(func(context.Context) error {
		if len(rest) == 0 {
			return topo.ErrDone
		}
		time.Sleep(rest[0].at - time.Since(start))
		for _, word := range rest[0].words {
			t.Out.Word.Emit(Word{Word: word})
		}
		rest = rest[1:]
		return nil
	}), nil
}

// plainTop ranks the words of the window that ends at the given second.
func plainTop(bursts []burst, second int) []Entry {
	end := time.Duration(second) * time.Second
	counts := map[string]int64{}
	for _, b := range bursts {
		if end-windowTicks*time.Second < b.at && b.at < end {
			for _, word := range b.words {
				counts[word]++
			}
		}
	}
	var top []Entry
	for len(top) < topSize && len(counts) > 0 {
		var best Entry
		for _, word := range slices.Sorted(maps.Keys(counts)) {
			if counts[word] > best.Count {
				best = Entry{Word: word, Count: counts[word]}
			}
		}
		top = append(top, best)
		delete(counts, best.Word)
	}
	return top
}

func TestRollingTop(t *testing.T) {
	// A burst every three seconds lets each window reach the last stage before
	// the next one differs. The gap empties the window.
	var bursts []burst
	skewed := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.3, 1, 40)
	for i, second := range []int{0, 3, 6, 9, 21, 24} {
		b := burst{at: time.Duration(second)*time.Second + time.Second/2}
		for range 2000 {
			b.words = append(b.words, fmt.Sprint("w", 2*i+int(skewed.Uint64())))
		}
		bursts = append(bursts, b)
	}
	topotest.EachMode(t, func(t *testing.T, mode topo.Option) {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var tops []Top
			if err := NewTrending(&scripted{&app{out: io.Discard}, bursts}).Run(t.Context(), mode, topotest.Collect(&tops)); err != nil {
				t.Fatal(err)
			}
			got := map[time.Duration][]Entry{}
			for _, top := range tops {
				got[top.At.Sub(start)] = top.Entries
			}
			check := func(at time.Duration, want []Entry) {
				if !slices.Equal(got[at], want) {
					t.Errorf("at %v: got %v, want %v", at, got[at], want)
				}
			}
			check(time.Second, nil) // not every task need have reported
			check(2*time.Second, nil)
			for second := 3; second <= 24; second += 3 {
				check(time.Duration(second)*time.Second, plainTop(bursts, second))
			}
			check(bursts[len(bursts)-1].at, plainTop(bursts, 25))
		})
	})
}

func TestLastLineOfMadeUpWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		var words []Word
		if err := NewTrending(&app{runFor: 4500 * time.Millisecond, out: &out}).Run(t.Context(), topotest.Collect(&words)); err != nil {
			t.Fatal(err)
		}
		all := burst{at: time.Second / 2} // the run is shorter than a window
		for _, w := range words {
			all.words = append(all.words, w.Word)
		}
		want := time.Now().Format(time.TimeOnly)
		for _, e := range plainTop([]burst{all}, 1) {
			want += fmt.Sprintf("  %s %d", e.Word, e.Count)
		}
		if !strings.HasSuffix(out.String(), want+"\n") {
			t.Errorf("got\n%swant it to end in\n%s", &out, want)
		}
	})
}
