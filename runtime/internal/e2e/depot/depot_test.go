//go:build unix

package depot

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
)

var (
	kills = flag.Int("kills", 10, "how many runs to kill")
	seed  = flag.Uint64("seed", 1, "the seed of the plans")
)

const (
	killsPerJob = 50
	maxTasks    = 4
	// At the usual pace, a merge is due every few checkpoints. In a burst, tasks write all their state anew.
	usualPace, burstPace = 600, 6000
)

// A plan says how to run the job and when to signal it. The zero plan ends the input and lets it finish.
type plan struct {
	flags  []string
	pace   int
	signal os.Signal
	// The signal comes in this step of the run: 0 is the restore, and each later one ends with a commit.
	step int
	// share is how far into the step, by how long such a one has taken before.
	share float64
	// losesWorker has a worker killed at that moment, and the signal come as many steps later.
	losesWorker bool
}

func (p plan) hasWorkers() bool { return slices.Contains(p.flags, "-workers") }

func randomPlan(random *rand.Rand) plan {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	p := plan{pace: usualPace, signal: os.Kill, step: random.IntN(8), share: random.Float64()}
	if oneIn(8) {
		p.signal, p.step = syscall.SIGTERM, max(p.step, 1)
	}
	if oneIn(12) {
		p.pace = burstPace
	}
	if oneIn(3) {
		p.flags = append(p.flags, "-slow", []string{"audit", "audit", "bins"}[random.IntN(3)], "-late-round", "20ms")
	} else if oneIn(3) {
		p.flags = append(p.flags, "-late-round", "2ms")
	}
	if oneIn(10) {
		p.flags, p.losesWorker = append(p.flags, "-workers", fmt.Sprint(2+random.IntN(2))), p.step > 1 && oneIn(3)
	}
	for _, keyed := range []string{"bins", "audit", "traffic", "deliveries"} {
		if oneIn(3) {
			p.flags = append(p.flags, "-parallelism", fmt.Sprintf("%s=%d", keyed, 1+random.IntN(maxTasks)))
		}
	}
	return p
}

// A tally shows what the runs of a job have gone through.
type tally struct {
	rows, kills, stops         int
	killsAtTheEnd              int // of the input
	withWorkers, workersKilled int
	rescaled, queued           int // runs that left a checkpoint with other task counts, or with queued tuples
	cut, merged, pruned        int // runs after which shared files were seen to be so
	unlisted                   int // kills that left shared files which no checkpoint lists
	peakStateKiB               int64
	peakFolderPercent          int64 // of the state
}

func (c *tally) hasSeenAll() bool {
	return !slices.Contains([]int{c.stops, c.rescaled, c.queued, c.cut, c.merged, c.pruned, c.unlisted}, 0)
}

func TestKilledJobsEqualTheModel(t *testing.T) {
	if testing.Short() {
		t.Skip("its work is done by other processes")
	}
	for n := 0; n*killsPerJob < *kills; n++ {
		t.Run(fmt.Sprint("job ", n), func(t *testing.T) {
			t.Parallel()
			killJob(t, rand.New(rand.NewPCG(*seed, uint64(n))), min(*kills-n*killsPerJob, killsPerJob))
		})
	}
}

func killJob(t *testing.T, random *rand.Rand, times int) {
	var count tally
	defer func() { t.Logf("%+v", count) }()
	j := newJob(t, &count)
	j.fill()
	// What a kill meets is a matter of chance, so a few may have to be added.
	for count.kills < times || !count.hasSeenAll() {
		if count.kills > times+2*killsPerJob {
			t.Fatal("the runs keep missing something")
		}
		j.run(randomPlan(random))
	}
	j.run(plan{signal: os.Kill, step: 1 + random.IntN(2), share: random.Float64()})
	j.run(plan{})
	j.checkResults()
}
