package joined

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/topoc-dev/topoc/internal/checkpoint"
)

// fill leaves a checkpoint in which every window and every input of a join stores something.
func (j *job) fill() {
	j.t.Helper()
	j.start(j.first())
	j.send(order("a", 5, 1), order("b", 7, 2), order("c", 1, 3), payment("a", 3))
	j.want("", "settled {{a s 5 1s} {a 3s 3s}}", "batched {{a s 5 1s} {a 3s 3s}}")
	j.stop()
}

// wantGrownToGoOn follows fill. The orders from before have an empty note.
func (j *job) wantGrownToGoOn() {
	j.t.Helper()
	j.start(j.grown())
	j.wantStored("window", "revenue", 3)
	j.wantStored("join", "settle", 4)
	j.send(order("b", 9, 40), payment("b", 41))
	j.finish()
	const a, b, c, newB, paid = "{a s 5 1s -}", "{b s 7 2s -}", "{c s 1 3s -}", "{b s 9 40s new}", "{b 41s 41s}"
	j.want("",
		"revenue {a 0s 1m0s 1 5 5 5 1 "+a+" ["+a+"]}",
		"revenue {b 0s 1m0s 2 16 7 8 1 "+b+" ["+newB+" "+b+"]}",
		"revenue {c 0s 1m0s 1 1 1 1 1 "+c+" ["+c+"]}",
		"recent {-30s 30s 3}", "recent {0s 1m0s 4}", "recent {30s 1m30s 1}",
		"visit {a 1s 1m1s ["+a+"]}", "visit {b 2s 1m40s ["+b+" "+newB+"]}", "visit {c 3s 1m3s ["+c+"]}",
		"takings {a 0s 1m0s 1}", "takings {b 0s 1m0s 1}",
		// The payment of settle has become optional, and a's order is known to have had one. That of batch no longer is.
		"settled {"+b+" "+paid+"}", "settled {"+newB+" "+paid+"}", "settled {"+c+" null}",
		"batched {"+b+" "+paid+"}", "batched {"+newB+" "+paid+"}",
	)
}

func TestStoredWindowsAndJoinsFollowNewFieldsTasksAndOptionalInputs(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.fill()
		j.wantGrownToGoOn()
	})
}

func TestEditsThatStoredWindowsAndJoinsCannotFollowAreRefusedByName(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.fill()
		j.start(j.changed())
		j.wantFailure(
			"window revenue has open windows: its aggregates were `orders count; cents sum(cents); ", "biggest top(2, cents); most max(cents)`",
			"window recent has open windows: its shape was `sliding 1m every 30s`, and is now `sliding 1m every 20s`",
			"window visits has open windows: it was grouped `by fields(user)`, and is now `by fields(shop)`",
			"window takings has open windows: it was timed by `at`, and is now timed by `booked`",
			"input order of join settle holds 3 tuples: its shape was `within 1m`, and is now `within -1s to 1m`",
			"input payment of join settle holds 1 tuple: it was timed by `at`, and is now timed by `booked`",
			"input order of join batch holds 3 tuples: it or the join was removed or renamed",
			"if it is now bundle, give that `was batch`, or drop all of it with -drop-state batch",
		)
		j.wantGrownToGoOn()
	})
}

func TestAnyEditIsAllowedOnceTheLastTupleHasExpired(t *testing.T) {
	scenario(t, func(_ *testing.T, j *job) {
		j.fill()
		j.start(j.first())
		j.send(pulse(64))
		j.want("takings", "{a 0s 1m0s 1}")
		j.stop()

		j.start(j.changed())
		j.send(order("d", 2, 70))
		j.finish()
		j.want("recent", "{20s 1m20s 1}", "{40s 1m40s 1}", "{1m0s 2m0s 1}")
	})
}

func TestNoStateIsLeftAfterTheLastTupleHasExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		j := newJob(t, dir)
		j.fill()
		// c's order can pair, and its session can go on, at the last instant.
		for _, step := range []struct{ watermark, entries int }{{63, 2}, {64, 0}} {
			j.start(j.first())
			j.send(pulse(step.watermark))
			j.stop()
			if got := storedEntries(t, dir); got != step.entries {
				t.Errorf("at %ds the checkpoint has %d entries, want %d", step.watermark, got, step.entries)
			}
		}
	})
}

func storedEntries(t *testing.T, dir string) (n int) {
	t.Helper()
	folder, err := checkpoint.ReadFolder(dir)
	must(t, err)
	c, _, err := checkpoint.Latest(t.Context(), folder, nil)
	must(t, err)
	for _, count := range c.Entries() {
		n += count
	}
	return n
}

// Each fixture was written once, by fill. Every version must go on from them, so
// if this fails, mend the code: never write them again.
func TestFixtures(t *testing.T) {
	for _, format := range []string{"format1", "format2"} {
		t.Run(format, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "copy")
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", format))))
			synctest.Test(t, func(t *testing.T) { newJob(t, dir).wantGrownToGoOn() })
		})
	}
}
