package connect_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/timedlines"
	"github.com/topoc-dev/topoc/runtime/topo"
)

func atMost(t *testing.T, what string, got, limit int) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: %d, want at most %d", what, got, limit)
	}
}

func TestTimedResultsDependOnTheSplitsAlone(t *testing.T) {
	for _, maxOpen := range []int{1, 2, 0} {
		for _, tasks := range [][]int{{1}, {3}, {9}, {2, 5, 1, 3}} { // in each run
			bubble(t, fmt.Sprint(maxOpen, " open, tasks ", tasks), func(t *testing.T) {
				a := newArchive()
				a.config.MaxOpen, a.batch = maxOpen, 70
				for i, log := range []string{"e", "b", "d", "a", "c"} {
					a.put(log, timedlines.Disordered(uint64(i), 600*i)...)
				}
				job, checkpoints := a.job(), topo.Checkpoints(t.TempDir(), time.Second)
				job.Lag = 3 * time.Second
				for i, n := range tasks {
					if job.Tasks, job.StopAfter = n, 700; i == len(tasks)-1 {
						job.StopAfter = 0
					}
					job.Run(t, checkpoints)
				}
				job.Has(t, a.expect(job.Lag))
			})
		}
	}
}

func TestSplitsListedNewestFirstHoldFewTuples(t *testing.T) {
	for _, maxOpen := range []int{1, 4, 0} {
		bubble(t, fmt.Sprint(maxOpen, " open"), func(t *testing.T) {
			const hours = 8
			a := newArchive()
			a.config.MaxOpen = maxOpen
			for hour := hours; hour > 0; hour-- {
				a.put(fmt.Sprint(hour), timedlines.Lines(3600*hour, 1, 3600, "x")...)
			}
			job := a.job()
			job.Fused = true
			job.Run(t)
			job.Has(t, a.expect(0))
			atMost(t, "held tuples", job.MostHeld(), 1500)
			atMost(t, "openings", a.opens, 2*hours+2)
			if maxOpen > 0 {
				atMost(t, "open readers", a.mostOpen, maxOpen)
			}
		})
	}
}

func TestManySplitsAreOpenedTwiceEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const logs = 4000
		a := newArchive()
		for i := logs; i > 0; i-- {
			a.put(fmt.Sprint(i), timedlines.Lines(10*i, 1, 10, "x")...)
		}
		job := a.job()
		job.Fused = true
		job.Run(t)
		job.Has(t, a.expect(0))
		atMost(t, "held tuples", job.MostHeld(), logs+1500)
		atMost(t, "openings", a.opens, 2*logs+100)
	})
}

func TestMoreOverlappingSplitsThanPlaces(t *testing.T) {
	const logs, records = 6, 30_000
	bubble(t, "that are cheap to open hold few tuples", func(t *testing.T) {
		a := newArchive()
		a.config.MaxOpen, a.batch = 2, 10
		a.overlapping(logs, records)
		job := a.job()
		job.Fused = true
		job.Run(t)
		job.Has(t, a.expect(0))
		atMost(t, "held tuples", job.MostHeld(), logs*2500)
		atMost(t, "openings", a.opens, logs*(records/1000+3))
	})
	bubble(t, "that are read again on opening take linear time", func(t *testing.T) {
		a := newArchive()
		a.config.MaxOpen, a.reread = 2, time.Microsecond
		a.overlapping(logs, records)
		job := a.job()
		job.Run(t)
		job.Has(t, a.expect(0))
		atMost(t, "records read again", a.skipped, 2*logs*records)
	})
}

func TestSplitsWaitForOneThatIsStuck(t *testing.T) {
	const records = 200_000
	for name, stuck := range map[string]func(context.Context) error{
		"retrying": func(context.Context) error { return errOutage },
		"slow": func(ctx context.Context) error {
			select {
			case <-ctx.Done():
			case <-time.After(time.Minute):
			}
			return ctx.Err()
		},
	} {
		for _, c := range []struct{ tasks, maxOpen int }{{1, 1}, {2, 0}} {
			bubble(t, fmt.Sprintf("%s %+v", name, c), func(t *testing.T) {
				a := newArchive()
				a.config.MaxOpen = c.maxOpen
				a.put("low", timedlines.Lines(1, 1, 10, "low")...)
				a.put("high", timedlines.Lines(5, 1, records, "high")...)
				began := time.Now()
				a.atEndOf("low", func(ctx context.Context) error {
					if time.Since(began) < 30*time.Second {
						return stuck(ctx)
					}
					return nil
				})
				job := a.job()
				job.Tasks = c.tasks
				job.Run(t)
				job.Has(t, a.expect(0))
				atMost(t, "held tuples", job.MostHeld(), records*2/3)
			})
		}
	}
}

func TestClosedSplitsArePolledDuringABackfill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := followedArchive()
		a.config.MaxOpen, a.again, a.batch = 1, time.Hour, 100
		a.put("quiet", "1 quiet")
		a.put("busy", timedlines.Lines(2, 1, 20_000, "busy")...)
		a.onFetch = func(context.Context, string, int) error {
			time.Sleep(100 * time.Millisecond)
			return nil
		}
		job := a.job()
		stop := job.Start(t)
		pass(3 * time.Second)
		a.put("quiet", "4 quiet")
		pass(5 * time.Second)
		job.HasOrdered(t, "1 quiet", "2 busy", "3 busy")
		pass(time.Minute)
		stop()
		job.Has(t, a.expect(0))
	})
}

func TestBlockedSplitsWithWatermarksMakeRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newArchive()
		a.config.MaxOpen = 2
		for i, log := range []string{"a", "b", "c", "d", "e"} {
			a.put(log, timedlines.Lines(10*i, 1, 3, log)...)
		}
		a.blockAtEnd()
		job := a.job()
		stop := job.Start(t)
		pass(10 * time.Minute)
		stop()
		job.Has(t, a.expect(0))
	})
}

func TestASplitWithNoTupleOnTimeIsReadToItsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newArchive()
		a.config.MaxOpen = 1
		bad := slices.Repeat([]string{"no time"}, 5000)
		a.put("a", bad...)
		a.put("b", bad...)
		a.put("c", "1 c", "2 c")
		job := a.job()
		job.Run(t)
		job.Has(t, timedlines.Result{Ordered: []string{"1 c", "2 c"}, Late: slices.Concat(bad, bad)})
		atMost(t, "openings", a.opens, 15)
	})
}

func TestTimedResultsSurviveAnUnreliableSource(t *testing.T) {
	for seed := range uint64(12) {
		bubble(t, fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			a := newArchive()
			a.config.MaxOpen, a.batch, a.revisions = 1+random.IntN(4), 1+random.IntN(900), random.IntN(2) == 0
			a.reread = time.Duration(random.IntN(2)) * time.Microsecond
			for i := range 1 + random.IntN(8) {
				a.put(fmt.Sprint(i), timedlines.Disordered(seed+uint64(i)<<8, random.IntN(4000))...)
			}
			faults := rand.New(rand.NewPCG(seed, 1))
			a.onFetch = func(ctx context.Context, _ string, _ int) error {
				var fault int
				if a.locked(func() { fault = faults.IntN(100) }); fault < 5 {
					return errOutage
				}
				select {
				case <-time.After(map[int]time.Duration{5: 3 * time.Second, 6: 80 * time.Millisecond}[fault] + 1):
				case <-ctx.Done():
				}
				return ctx.Err()
			}
			job, checkpoints := a.job(), topo.Checkpoints(t.TempDir(), 5*time.Second)
			job.Lag = time.Duration(random.IntN(5)) * time.Second
			for _, job.StopAfter = range []int{1 + random.IntN(3000), 1 + random.IntN(3000), 0} {
				job.Tasks = 1 + random.IntN(4)
				job.Run(t, checkpoints, topo.SimulateWorkers(1+random.IntN(2)))
			}
			job.Has(t, a.expect(job.Lag))
		})
	}
}
