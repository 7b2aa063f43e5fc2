package crash

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/topoc-dev/topoc/runtime/internal/e2e/ledger"
)

var (
	kills = flag.Int("kills", 20, "how many processes to kill")
	seed  = flag.Uint64("seed", 1, "the seed of the moments, signals and parallelisms")
)

const onWindows = runtime.GOOS == "windows"

func randomPlan(random *rand.Rand) plan {
	p := plan{signal: os.Kill, nth: 1, delay: time.Duration(random.Int64N(int64(6 * time.Millisecond)))}
	switch random.IntN(10) {
	case 0: // while it loads the checkpoint
	case 1: // while it opens the files and repeats the commit
		p.event, p.delay = ledger.Resumed, p.delay/4
	case 2:
		p.event, p.delay = ledger.Draining, p.delay/4
	default:
		// The first commit may be the one that a restore repeats.
		p.event, p.nth = ledger.Committed, 2+random.IntN(2)
	}
	if random.IntN(6) == 0 && !onWindows {
		p.signal = syscall.SIGTERM
	}
	for _, keyed := range []string{"join", "accounts"} {
		if random.IntN(3) == 0 {
			p.flags = append(p.flags, "-parallelism", fmt.Sprintf("%s=%d", keyed, 1+random.IntN(5)))
		}
	}
	return p
}

// A tally shows that the interruptions were worth the name.
type tally struct {
	jobs, kills, midInput, inDrain, stops, resumes int
}

func (c *tally) add(p plan, e ending) {
	if e.resumed {
		c.resumes++
	}
	if e.stopped {
		c.stops++
	}
	if !e.signaled || p.signal != os.Kill {
		return
	}
	c.kills++
	if e.drained {
		c.inDrain++
	} else if p.event == ledger.Committed {
		c.midInput++
	}
}

func TestInterruptedJobsEqualAnUnbrokenOne(t *testing.T) {
	unbroken := newJob(t)
	unbroken.run(plan{})
	unbroken.checkResults()

	random := rand.New(rand.NewPCG(*seed, 0))
	var count tally
	for ; count.kills < *kills; count.jobs++ {
		if count.jobs > 10+*kills {
			t.Fatalf("the kills keep missing: %+v", count)
		}
		j := newJob(t)
		for finished := false; !finished; {
			var p plan
			if count.kills < *kills {
				p = randomPlan(random)
			}
			e := j.run(p)
			count.add(p, e)
			finished = e.finished()
		}
		j.checkResults()
	}
	t.Logf("%+v", count)
	if count.midInput < *kills/4 || count.resumes < *kills/4 {
		t.Errorf("too few kills came in the middle of the input, or too few processes resumed: %+v", count)
	}
}
