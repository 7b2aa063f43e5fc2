package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/connect/file"
	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func timedJob(paths []string, opts ...file.Option) *timedlines.Job {
	return &timedlines.Job{Spout: func(t *topo.Task, emit func(string)) (topo.Spout, error) {
		return file.Lines(t, paths, emit, opts...)
	}}
}

func textOf(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// timedTest runs a test in a bubble for each number of tasks. at gives a path in its folder.
func timedTest(t *testing.T, name string, tasks []int, test func(t *testing.T, at func(string) string, tasks int)) {
	for _, n := range tasks {
		t.Run(fmt.Sprint(name, n, " tasks"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				folder := t.TempDir()
				test(t, func(name string) string { return filepath.Join(folder, name) }, n)
			})
		})
	}
}

var modes = map[string][]file.Option{"bounded, ": nil, "followed, ": {file.Follow()}}

func TestFilesNamedNewestFirstHoldFewTuples(t *testing.T) {
	// Other tasks, and files that are not idle yet, are waited for only once far behind.
	for _, c := range []struct {
		mode                   string
		tasks, hours, mostHeld int
	}{{"bounded, ", 1, 12, 2500}, {"bounded, ", 3, 60, 150_000}, {"followed, ", 1, 60, 150_000}} {
		timedTest(t, c.mode, []int{c.tasks}, func(t *testing.T, at func(string) string, tasks int) {
			opts := modes[c.mode]
			var paths, want []string
			for hour := range c.hours {
				lines := timedlines.Lines(3600*hour, 1, 3600, "x")
				text := textOf(lines...)
				if hour%8 == 0 {
					text = gzipped(text)
				}
				paths, want = append(paths, put(t, at(fmt.Sprintf("h%dx", hour)), text)), append(want, lines...)
			}
			slices.Reverse(paths)
			job := timedJob(paths, opts...)
			if job.Tasks, job.Fused = tasks, tasks == 1; opts != nil {
				job.Idle = time.Minute // or the first file would hold all the others back
				job.Run(t, topo.UntilCaughtUp())
			} else {
				job.Run(t)
			}
			job.HasOrdered(t, want...)
			if job.MostHeld() > c.mostHeld {
				t.Errorf("%d of %d tuples were held", job.MostHeld(), len(want))
			}
		})
	}
}

func TestMoreOverlappingFilesThanAreKeptOpen(t *testing.T) {
	timedTest(t, "", []int{1}, func(t *testing.T, at func(string) string, _ int) {
		var splits [][]string
		for i := range 300 {
			splits = append(splits, timedlines.Disordered(uint64(i), 40+1500*(i%100/99)))
			text := textOf(splits[i]...)
			if i%3 == 0 {
				text = gzipped(text)
			}
			put(t, at(fmt.Sprintf("%03d", i)), text)
		}
		job := timedJob([]string{at("*")})
		job.Run(t)
		job.Has(t, timedlines.Expect(0, splits...))
	})
}

// These are in order, though an id with a suffix may not be.
var sortedNames = []string{"a", "a (copy)", "a+b", "b", "c"}

func TestTheSameFilesGiveTheSameResults(t *testing.T) {
	for mode, opts := range modes {
		for _, later := range [][]int{nil, {2, 7, 1}} { // the tasks of later runs
			timedTest(t, fmt.Sprint(mode, later, " after "), []int{1, 3, 8}, func(t *testing.T, at func(string) string, tasks int) {
				var paths []string
				var splits [][]string
				for i, name := range sortedNames {
					splits = append(splits, append(timedlines.Disordered(uint64(i), 500+400*i), "9000 end"))
					paths = append(paths, put(t, at(name), textOf(splits[i]...)))
				}
				slices.Reverse(paths)
				job, checkpoints := timedJob(paths, opts...), topo.Checkpoints(t.TempDir(), time.Second)
				job.Lag, job.Tasks = 2*time.Second, tasks
				for _, next := range later {
					job.StopAfter = 900
					job.Run(t, checkpoints, topo.UntilCaughtUp()) // a slow stop may have left fewer lines
					job.Tasks = next
				}
				want := timedlines.Expect(job.Lag, splits...)
				if job.StopAfter = 0; opts == nil {
					job.Run(t, checkpoints)
				} else {
					job.Run(t, checkpoints, topo.UntilCaughtUp())
					want.Ordered = want.Ordered[:len(want.Ordered)-len(splits)] // the ends stay held
				}
				job.Has(t, want)
			})
		}
	}
}

func TestFilesThatAppearLaterSortByPath(t *testing.T) {
	for _, wasTimed := range []bool{true, false} {
		timedTest(t, fmt.Sprint("in a timed run ", wasTimed, ", "), []int{1, 3}, func(t *testing.T, at func(string) string, tasks int) {
			job, checkpoints := timedJob([]string{at("*")}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
			job.Tasks, job.Untimed = tasks, !wasTimed
			stop := job.Start(t, checkpoints)
			for _, name := range slices.Backward(sortedNames) {
				time.Sleep(time.Second)
				put(t, at(name), "0 first\n")
			}
			time.Sleep(time.Second)
			stop()
			want := slices.Repeat([]string{"0 first"}, len(sortedNames))
			for i, name := range sortedNames {
				want = append(want, timedlines.Line(5, fmt.Sprint(9-i)))
				extend(t, at(name), textOf(want[len(want)-1], "6 last"))
			}
			job.Untimed = false
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			job.HasOrdered(t, want...)
		})
	}
}

func TestAnEmptyFollowedFile(t *testing.T) {
	start := func(t *testing.T, at func(string) string, tasks int, idle time.Duration) *timedlines.Job {
		job := timedJob([]string{put(t, at("empty"), ""), put(t, at("full"), "10 a\n20 a\n")}, file.Follow())
		job.Tasks, job.Idle = tasks, idle
		job.Start(t)
		time.Sleep(9 * time.Second)
		job.HasOrdered(t)
		time.Sleep(4 * time.Second)
		return job
	}
	timedTest(t, "holds time back, ", []int{1, 5}, func(t *testing.T, at func(string) string, tasks int) {
		job := start(t, at, tasks, 0)
		job.HasOrdered(t)
		extend(t, at("empty"), "1 b\n15 b\n")
		time.Sleep(2 * time.Second)
		job.HasOrdered(t, "1 b", "10 a")
	})
	timedTest(t, "becomes idle, ", []int{1, 5}, func(t *testing.T, at func(string) string, tasks int) {
		job := start(t, at, tasks, 10*time.Second)
		job.HasOrdered(t, "10 a", "20 a")
		extend(t, at("empty"), "15 b\n")
		time.Sleep(2 * time.Second)
		job.Has(t, timedlines.Result{Ordered: []string{"10 a", "20 a"}, Late: []string{"15 b"}})
	})
}

func TestUntilCaughtUpLeavesTheRestForTheNextRun(t *testing.T) {
	timedTest(t, "", []int{1, 4}, func(t *testing.T, at func(string) string, tasks int) {
		job, checkpoints := timedJob([]string{at("*")}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
		job.Lag, job.Idle = 5*time.Second, time.Hour
		put(t, at("a"), "10 a\n30 a\n1 a\n")
		put(t, at("b"), "20 b\n")
		put(t, at("empty"), "")
		job.Run(t, checkpoints, topo.UntilCaughtUp())
		job.Has(t, timedlines.Result{Ordered: []string{"10 a", "20 b"}, Late: []string{"1 a"}})

		time.Sleep(24 * time.Hour)
		extend(t, at("a"), "26 a\n50 a\n")
		extend(t, at("b"), "24 b\n25 b\n")
		put(t, at("c"), "27 c\n")
		job.Tasks = tasks
		job.Run(t, checkpoints, topo.UntilCaughtUp())
		job.Has(t, timedlines.Result{Ordered: []string{"10 a", "20 b", "25 b", "26 a", "27 c", "30 a"}, Late: []string{"1 a", "24 b"}})
	})
}

// handOvers each leave an empty place for the log.
var handOvers = map[string]func(t *testing.T, log string){
	"renamed, ": func(t *testing.T, log string) { succeeds(t, os.Rename(log, log+".1")) },
	"removed, ": func(t *testing.T, log string) { succeeds(t, os.Remove(log)) },
	"truncated, ": func(t *testing.T, log string) {
		succeeds(t, os.Truncate(log, 0))
	},
	"copied, ": func(t *testing.T, log string) {
		put(t, log+".1", textIn(t, log))
		succeeds(t, os.Truncate(log, 0))
	},
	"compressed, ": func(t *testing.T, log string) {
		put(t, log+".1.gz", gzipped(textIn(t, log)))
		succeeds(t, os.Remove(log))
	},
}

func textIn(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	succeeds(t, err)
	return string(text)
}

func TestARotatedLogsSuccessorIsNotLate(t *testing.T) {
	for name, rotate := range handOvers {
		timedTest(t, "while it runs, "+name, []int{1, 2, 3}, func(t *testing.T, at func(string) string, tasks int) {
			log := put(t, at("app.log"), "1 old\n5 old\n")
			job := timedJob([]string{put(t, at("db.log"), "100 db\n"), log}, file.Follow())
			job.Tasks = tasks
			job.Start(t)
			time.Sleep(2100 * time.Millisecond)
			rotate(t, log)
			extend(t, log, "5 new\n6 new\n7 new\n")
			time.Sleep(20 * time.Second)
			job.HasOrdered(t, "1 old", "5 old", "5 new", "6 new")
		})
		timedTest(t, "just before it would be idle, "+name, []int{1, 2}, func(t *testing.T, at func(string) string, tasks int) {
			log := put(t, at("app.log"), "1 old\n5 old\n")
			job := timedJob([]string{put(t, at("db.log"), "100 db\n"), log}, file.Follow())
			job.Tasks, job.Idle = tasks, 800*time.Millisecond
			job.Start(t)
			time.Sleep(700 * time.Millisecond)
			rotate(t, log)
			extend(t, log, "5 new\n6 new\n7 new\n")
			time.Sleep(20 * time.Second)
			job.HasOrdered(t, "1 old", "5 old", "5 new", "6 new", "7 new", "100 db")
		})
		timedTest(t, "between two runs, "+name, []int{1, 2, 3}, func(t *testing.T, at func(string) string, tasks int) {
			log, db := put(t, at("app.log"), "1 old\n5 old\n"), put(t, at("db.log"), "4 db\n")
			job, checkpoints := timedJob([]string{db, log}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
			job.Tasks, job.Idle = tasks, time.Minute
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			rotate(t, log)
			extend(t, log, "5 new\n6 new\n7 new\n")
			extend(t, db, "100 db\n")
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			job.HasOrdered(t, "1 old", "4 db", "5 old", "5 new", "6 new", "7 new")
		})
	}
}

func TestShortRunsLetARotatedLogEnd(t *testing.T) {
	for name, rotate := range handOvers {
		timedTest(t, name, []int{1, 3}, func(t *testing.T, at func(string) string, tasks int) {
			log := put(t, at("app.log"), "1 old\n5 old\n")
			job, checkpoints := timedJob([]string{log}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
			job.Tasks = tasks
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			rotate(t, log)
			extend(t, log, "6 new\n7 new\n8 new\n")
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			job.HasOrdered(t, "1 old", "5 old", "6 new", "7 new")

			began := time.Now()
			job.Run(t, checkpoints, topo.UntilCaughtUp())
			if took := time.Since(began); took > 2*time.Second {
				t.Errorf("a run with no new rotation took %v", took)
			}
		})
	}
}

func TestARunEndsThoughARotatedLogStillGrows(t *testing.T) {
	timedTest(t, "", []int{1}, func(t *testing.T, at func(string) string, _ int) {
		log := put(t, at("app.log"), "1 old\n")
		job, checkpoints := timedJob([]string{log}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
		job.Run(t, checkpoints, topo.UntilCaughtUp())
		succeeds(t, os.Rename(log, log+".1"))
		var writer sync.WaitGroup
		writer.Go(func() {
			for range 60 {
				time.Sleep(time.Second)
				extend(t, log+".1", "2 old\n")
			}
		})
		began := time.Now()
		job.Run(t, checkpoints, topo.UntilCaughtUp())
		if took := time.Since(began); took > 15*time.Second {
			t.Errorf("the run took %v", took)
		}
		writer.Wait()
	})
}

func TestTimeGoesOnWhereFilesAreRemovedAllTheTime(t *testing.T) {
	timedTest(t, "", []int{1}, func(t *testing.T, at func(string) string, _ int) {
		const files = 100
		spooled := func(i int) string { return at(fmt.Sprintf("s%dx", i)) }
		for i := range files {
			put(t, spooled(i), "50 spooled\n")
		}
		put(t, at("log"), "1 log\n")
		job, checkpoints := timedJob([]string{at("*")}, file.Follow()), topo.Checkpoints(t.TempDir(), time.Second)
		job.Run(t, checkpoints, topo.UntilCaughtUp())
		extend(t, at("log"), "2 log\n")
		for i := range files / 2 {
			if succeeds(t, os.Remove(spooled(i))); i == 0 {
				job.Start(t, checkpoints)
			}
			time.Sleep(200 * time.Millisecond)
		}
		job.HasOrdered(t, "1 log")
	})
}
